package runs

import (
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// maxProblems limits the entities that a report names, for each reason.
const maxProblems = 10

// Counts say what became of nodes, or of relationships.
// A copy balances as Due = Written + Unchanged + NotArchivable + Expired, and a purge as
// Seen = Deleted + Kept + Vanished.
type Counts struct {
	Due           int64 `json:"due"`
	Written       int64 `json:"written"`
	Unchanged     int64 `json:"unchanged"`
	NotArchivable int64 `json:"not_archivable"`
	Seen          int64 `json:"seen"`
	Deleted       int64 `json:"deleted"`
	Kept          int64 `json:"kept"`
	Vanished      int64 `json:"vanished"` // the application deleted it first
	Unreadable    int64 `json:"unreadable"`
	// Expired counts what the copy passed over, because it is so old that the archive has removed it.
	Expired int64 `json:"expired,omitempty"`
	// PutBack counts the deletions that the run took back. Its receipts list them, and Deleted does not count them.
	PutBack int64 `json:"put_back,omitempty"`
}

// Add adds each of the other's counts.
func (c *Counts) Add(more Counts) {
	c.Due += more.Due
	c.Written += more.Written
	c.Unchanged += more.Unchanged
	c.NotArchivable += more.NotArchivable
	c.Seen += more.Seen
	c.Deleted += more.Deleted
	c.Kept += more.Kept
	c.Vanished += more.Vanished
	c.Unreadable += more.Unreadable
	c.Expired += more.Expired
	c.PutBack += more.PutBack
}

// A Tally is the counters of a run, or of a part of one.
type Tally struct {
	Nodes         Counts `json:"nodes"`
	Relationships Counts `json:"relationships"`
	KeptCounts
	Labels   map[string]*Counts `json:"labels"`
	Types    map[string]*Counts `json:"types"`
	Problems []Problem          `json:"problems"` // the first few for each reason
	// Matched counts the nodes that a rule gives a time, due or not, and Dependents the due ones that were taken along.
	Matched    int64 `json:"matched"`
	Dependents int64 `json:"dependents"`
	// MatchedRelationships and DueByType are the same for the relationships that have a time of their own.
	MatchedRelationships int64 `json:"matched_relationships"`
	DueByType            int64 `json:"due_by_type"`
	// Recopied counts the documents that the purge wrote, for what had expired, had changed or was damaged.
	Recopied int64 `json:"recopied"`
	// PutBackOfEarlier counts the nodes and relationships that went back, and that an earlier run counts as deleted.
	PutBackOfEarlier int64 `json:"put_back_of_earlier,omitempty"`
	// NotPutBack counts what should have gone back to the source after a late write, and could not.
	NotPutBack map[Reason]int64 `json:"not_put_back,omitempty"`
	// Exempt counts the nodes that are old enough and that a rule's unless or last_used keeps from being due. It
	// counts them by label, and by the month of their time in the run's time zone.
	Exempt map[string]map[string]int64 `json:"exempt,omitempty"`

	Context ContextCounts `json:"context,omitzero"`
	// Reviewed counts the archived entities that the scans did not meet, and that the run looked for by their ids.
	// DeletedByApplication counts those of them that the source no longer has.
	Reviewed             int64        `json:"reviewed,omitempty"`
	DeletedByApplication EntityCounts `json:"deleted_by_application,omitzero"`
	// Replaced counts, by label, those of the nodes that may live on as another entity. See format.Replaced.
	Replaced map[string]int64 `json:"replaced,omitempty"`
}

// NewTally returns a Tally whose lists and maps are empty, and not nil.
func NewTally() Tally {
	return Tally{
		KeptCounts: KeptCounts{KeptReasons: map[Reason]int64{}},
		Labels:     map[string]*Counts{},
		Types:      map[string]*Counts{},
		Problems:   []Problem{},
	}
}

// Due counts the due nodes and relationships together.
func (t *Tally) Due() int64 { return t.Nodes.Due + t.Relationships.Due }

// Seen counts the nodes and relationships that the purge is done with.
func (t *Tally) Seen() int64 { return t.Nodes.Seen + t.Relationships.Seen }

// Count adds to the totals, and to those of a label or type.
func (t *Tally) Count(key format.IndexKey, more Counts) {
	total, byName := &t.Nodes, t.Labels
	if key.Kind == format.KindRelationship {
		total, byName = &t.Relationships, t.Types
	}
	total.Add(more)
	if byName[key.Name] == nil {
		byName[key.Name] = &Counts{}
	}
	byName[key.Name].Add(more)
}

// CountTime counts what the rules make of an entity's time: that it is unreadable, or why the entity is due.
func (t *Tally) CountTime(key format.IndexKey, id int64, at neo4jdb.EntityTime) {
	switch {
	case at.State == neo4jdb.Unreadable:
		t.Count(key, Counts{Unreadable: 1})
		t.Name(ProblemWith(key, id, Unreadable, at.Form))
	case at.State == neo4jdb.Due && key.Kind == format.KindRelationship:
		t.DueByType++
	case at.State == neo4jdb.Due && at.Dependent:
		t.Dependents++
	}
}

// CountExempt counts a node under Exempt.
func (t *Tally) CountExempt(label string, at time.Time) {
	t.Exempt = addedUnder(t.Exempt, label, at.Format(archival.MonthLayout), 1)
}

// ExemptByLabel sums up Exempt.
func (t *Tally) ExemptByLabel() (exempt Breakdown) {
	for label, months := range t.Exempt {
		for _, count := range months {
			exempt.Count(format.IndexKey{Kind: format.KindNode, Name: label}, count)
		}
	}
	return exempt
}

// CountKept counts a due entity that the purge leaves in the source, and names it unless that is by design.
func (t *Tally) CountKept(key format.IndexKey, id int64, reason Reason, detail string) {
	t.Count(key, Counts{Seen: 1, Kept: 1})
	t.CountReason(reason, key, 1)
	if !reason.ByDesign() {
		t.Name(ProblemWith(key, id, reason, detail))
	}
}

// CountReplaced counts a node under Replaced.
func (t *Tally) CountReplaced(label string) { t.Replaced = added(t.Replaced, label, 1) }

// added adds to one count of a map, which it makes if need be.
func added[K comparable](counts map[K]int64, key K, more int64) map[K]int64 {
	if counts == nil {
		counts = map[K]int64{}
	}
	counts[key] += more
	return counts
}

// addedUnder is added for a map of maps.
func addedUnder(counts map[string]map[string]int64, outer, inner string, more int64) map[string]map[string]int64 {
	if counts == nil {
		counts = map[string]map[string]int64{}
	}
	counts[outer] = added(counts[outer], inner, more)
	return counts
}

// CountNotPutBack counts and names an entity that could not go back.
func (t *Tally) CountNotPutBack(problem Problem) {
	t.NotPutBack = added(t.NotPutBack, problem.Reason, 1)
	t.Name(problem)
}

// Name lists a problem, unless it is listed already or enough others are for its reason.
func (t *Tally) Name(problem Problem) {
	sameReason := 0
	for _, named := range t.Problems {
		if named.Reason != problem.Reason {
			continue
		}
		if named.Kind == problem.Kind && named.ID == problem.ID {
			return
		}
		sameReason++
	}
	if sameReason < maxProblems {
		t.Problems = append(t.Problems, problem)
	}
}

func (t *Tally) clone() Tally {
	clone := NewTally()
	clone.Add(t)
	// Add sums the totals from the labels and types, which the report of a restore lacks.
	clone.Nodes = t.Nodes
	clone.Relationships = t.Relationships
	return clone
}

// Add takes in the counters of another part.
func (t *Tally) Add(more *Tally) {
	for label, counts := range more.Labels {
		t.Count(format.IndexKey{Kind: format.KindNode, Name: label}, *counts)
	}
	for name, counts := range more.Types {
		t.Count(format.IndexKey{Kind: format.KindRelationship, Name: name}, *counts)
	}
	t.addKept(more.KeptCounts)
	for reason, count := range more.NotPutBack {
		t.NotPutBack = added(t.NotPutBack, reason, count)
	}
	for label, months := range more.Exempt {
		for month, count := range months {
			t.Exempt = addedUnder(t.Exempt, label, month, count)
		}
	}
	for _, problem := range more.Problems {
		t.Name(problem)
	}
	for label, count := range more.Replaced {
		t.Replaced = added(t.Replaced, label, count)
	}
	t.Context.add(more.Context)
	t.Reviewed += more.Reviewed
	t.DeletedByApplication.Nodes += more.DeletedByApplication.Nodes
	t.DeletedByApplication.Relationships += more.DeletedByApplication.Relationships
	t.Matched += more.Matched
	t.Dependents += more.Dependents
	t.MatchedRelationships += more.MatchedRelationships
	t.DueByType += more.DueByType
	t.Recopied += more.Recopied
	t.PutBackOfEarlier += more.PutBackOfEarlier
}
