package runs

import (
	"cmp"

	"github.com/coldgraph/coldgraph/archival/format"
)

// maxProblems limits the entities that a report names, for each reason.
const maxProblems = 10

// Counts say what became of nodes, or of relationships.
// A copy balances as Due = Written + Unchanged + NotArchivable, and a purge as Seen = Deleted + Kept + Vanished.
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
	// PutBack counts the deletions that the run took back. Its receipts list them, and Deleted does not count them.
	PutBack int64 `json:"put_back,omitempty"`
}

func (c *Counts) add(more Counts) {
	c.Due += more.Due
	c.Written += more.Written
	c.Unchanged += more.Unchanged
	c.NotArchivable += more.NotArchivable
	c.Seen += more.Seen
	c.Deleted += more.Deleted
	c.Kept += more.Kept
	c.Vanished += more.Vanished
	c.Unreadable += more.Unreadable
	c.PutBack += more.PutBack
}

// A Reason says why something stayed in the source.
type Reason string

// The reasons.
const (
	KeptByNewerData   Reason = "newer_links"
	KeptAfterRestore  Reason = "hold"
	KeptWithEnds      Reason = "ends_stay" // a relationship between nodes that both stay
	KeptNotDue        Reason = "no_longer_due"
	KeptNotArchivable Reason = "not_archivable"
	KeptUnproven      Reason = "unproven"
	KeptChanging      Reason = "changing"
	KeptBusy          Reason = "busy"
	KeptFailed        Reason = "failed"
	KeptOverBudget    Reason = "over_budget"
	Unreadable        Reason = "unreadable" // never due, so never counted as kept
)

// These reasons name what a purge could not put back as it was. They are counted under Tally.NotPutBack.
const (
	LacksRelationships Reason = "partly_stripped"
	KeyTaken           Reason = "key_taken"
	EndGone            Reason = "end_gone"
	Unattached         Reason = "unattached"
)

var explanations = map[Reason]string{
	KeptByNewerData:    "linked to newer data",
	KeptAfterRestore:   "restored, and still on hold",
	KeptWithEnds:       "between nodes that stay",
	KeptNotDue:         "edited, and no longer due",
	KeptNotArchivable:  "cannot be archived exactly, or touches something that cannot",
	KeptUnproven:       "did not come back whole from the archive",
	KeptChanging:       "changed again each time it was copied",
	KeptBusy:           "in use by another transaction each time",
	KeptFailed:         "Neo4j refused to delete it",
	KeptOverBudget:     "past max_delete_percent",
	LacksRelationships: "in the source without some of its relationships, which the next purge or restore puts back",
	KeyTaken:           "changed while it was being deleted, and a live node has its key; the changed node is in the archive",
	Unattached:         "a node is back in the source without a relationship that it had; `coldgraph restore --run` may bring that back",
	EndGone:            "stays purged, though one of its ends is back in the source, because the other is gone",
	Unreadable:         "its time cannot be read",
}

// Explain words the reason for people.
func (r Reason) Explain() string { return cmp.Or(explanations[r], string(r)) }

// ByDesign reports whether keeping for this reason is what the settings ask for.
func (r Reason) ByDesign() bool {
	return r == KeptByNewerData || r == KeptAfterRestore || r == KeptWithEnds || r == KeptNotDue || r == EndGone
}

// Stays reports whether an entity that is named for this reason is still in the source.
func (r Reason) Stays() bool { return r != KeyTaken && r != EndGone && r != Unattached }

// A Problem names an entity that needs a person's eye.
type Problem struct {
	Reason Reason      `json:"reason"`
	Kind   format.Kind `json:"kind"`
	Name   string      `json:"name"` // its label or type
	ID     int64       `json:"id"`
	Detail string      `json:"detail,omitempty"`
}

// Noun says what the problem is about.
func (p Problem) Noun() string {
	if p.Kind == format.KindRelationship {
		return "relationship"
	}
	return "node"
}

// A Tally is the counters of a run, or of a part of one.
type Tally struct {
	Nodes         Counts             `json:"nodes"`
	Relationships Counts             `json:"relationships"`
	KeptReasons   map[Reason]int64   `json:"kept_reasons"` // nodes and relationships together
	Labels        map[string]*Counts `json:"labels"`
	Types         map[string]*Counts `json:"types"`
	Problems      []Problem          `json:"problems"` // the first few for each reason
	// Matched counts the nodes that a rule gives a time, due or not, and Dependents the due ones that were taken along.
	Matched    int64 `json:"matched"`
	Dependents int64 `json:"dependents"`
	// MatchedRelationships and DueByType are the same for the relationships that have a time of their own.
	MatchedRelationships int64 `json:"matched_relationships"`
	DueByType            int64 `json:"due_by_type"`
	// Recopied counts the documents that the purge wrote, for what had changed or was damaged since the copy.
	Recopied int64 `json:"recopied"`
	// PutBackOfEarlier counts the nodes and relationships that went back, and that an earlier run counts as deleted.
	PutBackOfEarlier int64 `json:"put_back_of_earlier,omitempty"`
	// NotPutBack counts what should have gone back to the source after a late write, and could not.
	NotPutBack map[Reason]int64 `json:"not_put_back,omitempty"`
}

// NewTally returns a Tally whose lists and maps are empty, and not nil.
func NewTally() Tally {
	return Tally{KeptReasons: map[Reason]int64{}, Labels: map[string]*Counts{}, Types: map[string]*Counts{}, Problems: []Problem{}}
}

// Count adds to the totals, and to those of a label or type.
func (t *Tally) Count(shelf format.IndexKey, more Counts) {
	total, byName := &t.Nodes, t.Labels
	if shelf.Kind == format.KindRelationship {
		total, byName = &t.Relationships, t.Types
	}
	total.add(more)
	if byName[shelf.Name] == nil {
		byName[shelf.Name] = &Counts{}
	}
	byName[shelf.Name].add(more)
}

func (t *Tally) keep(shelf format.IndexKey, id int64, reason Reason, detail string) {
	t.Count(shelf, Counts{Seen: 1, Kept: 1})
	t.KeptReasons[reason]++
	if !reason.ByDesign() {
		t.name(Problem{reason, shelf.Kind, shelf.Name, id, detail})
	}
}

// notPutBack counts and names an entity that could not go back.
func (t *Tally) notPutBack(problem Problem) {
	t.addNotPutBack(problem.Reason, 1)
	t.name(problem)
}

func (t *Tally) addNotPutBack(reason Reason, count int64) {
	if t.NotPutBack == nil {
		t.NotPutBack = map[Reason]int64{}
	}
	t.NotPutBack[reason] += count
}

func (t *Tally) name(problem Problem) {
	alike := 0
	for _, named := range t.Problems {
		if named.Reason == problem.Reason {
			alike++
			if named.Kind == problem.Kind && named.ID == problem.ID {
				return
			}
		}
	}
	if alike < maxProblems {
		t.Problems = append(t.Problems, problem)
	}
}

// Add takes in the counters of another part.
func (t *Tally) Add(more *Tally) {
	for label, counts := range more.Labels {
		t.Count(format.IndexKey{Kind: format.KindDueNode, Name: label}, *counts)
	}
	for kind, counts := range more.Types {
		t.Count(format.IndexKey{Kind: format.KindRelationship, Name: kind}, *counts)
	}
	for reason, kept := range more.KeptReasons {
		t.KeptReasons[reason] += kept
	}
	for reason, count := range more.NotPutBack {
		t.addNotPutBack(reason, count)
	}
	for _, problem := range more.Problems {
		t.name(problem)
	}
	t.Matched += more.Matched
	t.Dependents += more.Dependents
	t.MatchedRelationships += more.MatchedRelationships
	t.DueByType += more.DueByType
	t.Recopied += more.Recopied
	t.PutBackOfEarlier += more.PutBackOfEarlier
}
