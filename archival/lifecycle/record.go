package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Kind says what a removal is. Its text is stored, and is the kind of its record.
type Kind string

// The kinds of removal.
const (
	Erasure Kind = "erasure"
	Expiry  Kind = "expiry"
)

// A Record says what a removal has done, or what a preview would do. Its JSON is stored, and is what `--json` gives.
type Record struct {
	ID       format.RunID `json:"id,omitzero"` // zero for a preview, and where there was nothing to remove
	Kind     Kind         `json:"kind"`
	By       string       `json:"by"`
	Reason   string       `json:"reason,omitempty"`
	Started  time.Time    `json:"started"`
	Finished time.Time    `json:"finished,omitzero"`

	// An erasure has a selection and, if it is a redaction, the names of the properties.
	subject.Selection
	Redacted []string `json:"redacted,omitempty"`
	// An expiry has the time before which it removes.
	Before time.Time `json:"before,omitzero"`

	Extent
	// Spared counts the entities that are old enough to expire, and stay.
	Spared Spared `json:"spared,omitzero"`
	// InSource counts the erased nodes and relationships that the source still had. SourceUnchecked says that the
	// source could not be asked.
	InSource        int64 `json:"in_source,omitempty"`
	SourceUnchecked bool  `json:"source_unchecked,omitempty"`
	// InSourceNodes has the Neo4j ids of the first few of those nodes.
	InSourceNodes []int64 `json:"in_source_nodes,omitempty"`

	// Snapshots names those that were sent to be built anew.
	Snapshots []string `json:"snapshots,omitempty"`
	// BackupsGoneBy is when the last backup that has the data will be due for deletion. It is zero if there is none.
	BackupsGoneBy time.Time `json:"backups_gone_by,omitzero"`
}

// Spared counts what an expiry leaves, by the reason.
type Spared struct {
	// Held counts the nodes under each legal hold.
	Held map[string]int64 `json:"held,omitempty"`
	// HeldRelationships counts those that a hold covers, among the ones that the expiry has looked at.
	HeldRelationships int64 `json:"held_relationships,omitempty"`
	// Linked counts the nodes on which a relationship ends that stays.
	Linked int64 `json:"linked,omitempty"`
}

// An Extent counts what a removal takes or, for a redaction, changes.
type Extent struct {
	// These count entities, of which it takes one version at least.
	Nodes         int64            `json:"nodes"`
	Relationships int64            `json:"relationships"`
	Labels        map[string]int64 `json:"labels"`
	Types         map[string]int64 `json:"types"`
	// Documents counts the versions, and Indices lists where they are.
	Documents int64    `json:"documents"`
	Indices   []string `json:"indices"`
	// Months lists the months in UTC of all their times. Timeless says that a range of any date may show one.
	Months   []string `json:"months"`
	Timeless bool     `json:"timeless"`
}

// Entities counts the nodes and the relationships.
func (e Extent) Entities() runs.EntityCounts {
	return runs.EntityCounts{Nodes: e.Nodes, Relationships: e.Relationships}
}

// Touches reports whether a range may show any of it.
func (e Extent) Touches(period archival.Range) bool {
	period.From = period.From.Add(-archival.MaxZoneShift)
	period.To = period.To.Add(archival.MaxZoneShift)
	overlaps := func(month string) bool { return period.OverlapsMonth(month, time.UTC) }
	return e.Timeless || slices.ContainsFunc(e.Months, overlaps)
}

// IsRedaction reports whether the removal takes only some properties.
func (r *Record) IsRedaction() bool { return len(r.Redacted) > 0 }

// Noun says in a word what the removal is.
func (r *Record) Noun() string {
	if r.IsRedaction() {
		return "redaction"
	}
	return string(r.Kind)
}

// State says in a word how a removal stands that has begun.
func (r *Record) State() string {
	if r.Finished.IsZero() {
		return "unfinished"
	}
	return "finished"
}

// Scope words what the removal was asked to take, as in "for the time before 1 Jan 2015".
func (r *Record) Scope(zone *time.Location) string {
	if r.Kind == Expiry {
		return "for the time before " + when.Describe(r.Before, zone)
	}
	return "for " + r.Describe()
}

// Why gives the reason of an erasure, and the time of an expiry.
func (r *Record) Why(zone *time.Location) string {
	if r.Kind == Expiry {
		return "before " + when.Describe(r.Before, zone)
	}
	return r.Reason
}

func recordID(id format.RunID) string { return "removal-" + id.String() }

func (r *Record) save(ctx context.Context, state archival.State) error {
	return archival.Update(ctx, state, recordID(r.ID), string(r.Kind), func(stored *Record) bool {
		*stored = *r
		return true
	})
}

// FindRecord returns nil if there is none.
func FindRecord(ctx context.Context, state archival.State, id format.RunID) (record *Record, err error) {
	_, err = state.Load(ctx, recordID(id), &record)
	return record, err
}

// Records returns the records of up to limit removals, newest first.
func Records(ctx context.Context, state archival.State, limit int) ([]Record, error) {
	records := []Record{}
	for _, kind := range []Kind{Erasure, Expiry} {
		ofKind, err := archival.List[Record](ctx, state, string(kind), limit)
		if err != nil {
			return nil, err
		}
		records = append(records, ofKind...)
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(b.ID, a.ID) })
	return records[:min(limit, len(records))], nil
}
