package rangeread

import (
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Query selects a part of the archive.
type Query struct {
	From      time.Time     `json:"from,omitzero"`
	To        time.Time     `json:"to,omitzero"`         // exclusive
	All       bool          `json:"all,omitempty"`       // in place of From and To
	Labels    []string      `json:"labels,omitempty"`    // only nodes with one of these, and their neighbours
	Types     []string      `json:"types,omitempty"`     // only relationships of these
	Neighbors bool          `json:"neighbors,omitempty"` // also neighbours whose time is outside the range
	Context   ContextChoice `json:"context,omitempty"`

	// Selection, if it has subjects, narrows the range to them and to what their paths reach. Without From and To it
	// takes all years.
	subject.Selection
	// SubjectWarnings are those of Resolve. They are kept, since the keys that they follow from are not.
	SubjectWarnings []string `json:"subject_warnings,omitempty"`
	// unresolved has the keys of a request, until Resolve has put their nodes into the Selection.
	unresolved *subject.Request

	// Zone is the one in which From and To were given. A date without a zone is in the range by its calendar day there.
	Zone *time.Location `json:"-"`
	// ForRestore selects all that was archived as due in the range, whatever a snapshot makes of it.
	ForRestore bool `json:"-"`
	// byReceipts says that receipts name each version to be read, so that a missing one is noticed by itself.
	byReceipts bool
}

// A ContextChoice says how much of the context a range holds. The zero value stands for Whole.
type ContextChoice string

// The choices.
const (
	Whole  ContextChoice = "whole"
	Linked ContextChoice = "linked" // only the nodes that the range's relationships end on
)

// Counts say how much a range holds.
type Counts struct {
	Nodes                int64            `json:"nodes"`         // the Selected ones, and any subjects
	ContextNodes         int64            `json:"context_nodes"` // all other nodes
	Relationships        int64            `json:"relationships"`
	RelationshipsLeftOut int64            `json:"links_left_out"` // because they lead out of the range
	LeftOutByType        map[string]int64 `json:"links_left_out_by_type,omitempty"`
	RelationshipsLost    int64            `json:"links_lost,omitempty"` // left out after the accepted loss of an end
	// Notes tell of what a reading of subjects has not found. Warnings includes them.
	Notes []string `json:"-"`
}

func (c *Counts) addLeftOut(relationshipType string, count int64) {
	if c.LeftOutByType == nil {
		c.LeftOutByType = map[string]int64{}
	}
	c.RelationshipsLeftOut += count
	c.LeftOutByType[relationshipType] += count
}

// Equal reports whether two parsed and resolved queries select the same.
func (q Query) Equal(other Query) bool {
	return q.From.Equal(other.From) && q.To.Equal(other.To) && q.All == other.All && q.Neighbors == other.Neighbors &&
		(q.Context == Linked) == (other.Context == Linked) &&
		slices.Equal(q.Labels, other.Labels) && slices.Equal(q.Types, other.Types) &&
		q.Selection.Equal(other.Selection)
}

// Describe words the range for people: "1 Jan 2020 to 31 Mar 2020", "the whole archive", or "all years of subject
// 5e1f09c2-42-6553f100 along -OWNS->".
func (q Query) Describe(zone *time.Location) string {
	period := when.Period{Start: q.From, End: q.To}
	switch {
	case q.HasSubjects() && q.HasPeriod():
		return period.Describe(zone) + " of " + q.Selection.Describe()
	case q.HasSubjects():
		return "all years of " + q.Selection.Describe()
	case q.All:
		return "the whole archive"
	}
	return period.Describe(zone)
}

// DescribeFully is Describe with the labels, the types, the neighbours and the context.
func (q Query) DescribeFully(zone *time.Location) string {
	parts := []string{q.Describe(zone)}
	if len(q.Labels) > 0 {
		parts = append(parts, "labels "+strings.Join(q.Labels, ", "))
	}
	if len(q.Types) > 0 {
		parts = append(parts, "types "+strings.Join(q.Types, ", "))
	}
	if q.Neighbors {
		parts = append(parts, "with neighbours")
	}
	if q.Context == Linked {
		parts = append(parts, "linked context only")
	}
	return strings.Join(parts, "; ")
}

// toRange puts the query as the archive takes it. The indices may be nil if the query has no types.
func (q Query) toRange(indices []archival.Index) archival.Range {
	return archival.Range{
		From:    q.From,
		To:      q.To,
		All:     q.spellOutAllYears().All,
		Labels:  q.Labels,
		Types:   q.Types,
		Indices: indices,
		Zone:    q.Zone,
	}
}
