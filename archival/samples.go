package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A RandomSample is some of the documents of a selection, each drawn with the same chance.
type RandomSample[T any] struct {
	Drawn []T
	Total int64 // of the whole selection
}

// Weight is the number of documents that each drawn one stands for.
func (s RandomSample[T]) Weight() float64 {
	return max(1, float64(s.Total)/float64(max(1, len(s.Drawn))))
}

// A Draw says how many documents to take of a selection. The same Draw of an unchanged archive takes the same ones.
type Draw struct {
	AllUpTo int64 // a selection of this size is taken whole
	Size    int64 // about so many are taken of a larger one; with zero it is only counted
	Seed    int
}

// A NodeStratum is a part of the versions of nodes, as a range sees them.
type NodeStratum int

// The strata of nodes.
const (
	SoleDue    NodeStratum = iota // due in the range, with its labels, and the node's only version
	RevisedDue                    // the same, of a node that has other versions
	NeverDue                      // a node's last version, not due, with a time in the range or an unreadable one
	OtherDue                      // due, and outside the range or without its labels
	NotDue                        // all that is not due
)

// A NodeSelection is what a sample of nodes is drawn from.
type NodeSelection struct {
	Range   Range
	Stratum NodeStratum
	// AsOf narrows OtherDue and NotDue to the versions that were not superseded by that run.
	AsOf format.RunID
	// NotDue leaves out the context of this Moment.
	Moment ContextMoment
}

// A RelationshipSelection is the due versions of relationships that may belong to a range. It names each node by the ID
// of its format.Entity.
type RelationshipSelection struct {
	Range Range
	// Selected may be nil even if the range has labels. The relationships of the other labels are then selected too.
	RangeNodes
	// Doubtful has nodes that seem to be in the range by a time that a relationship records, and are not.
	Doubtful []int64
	// EndingOn, unless it is nil, selects only the relationships of these nodes.
	EndingOn []int64
	// Strata, unless it is nil, selects only these.
	Strata []RelationshipStratum
}

// A RelationshipStratum is a part of a RelationshipSelection whose relationships a range mostly treats alike.
type RelationshipStratum struct {
	Index string
	Reach Reach
}

// A Reach says how the times that a relationship records lie to a range.
type Reach string

// The reaches.
const (
	Inside   Reach = "inside"   // all are in the range
	Crossing Reach = "crossing" // one is outside, or is that of a Doubtful node
	Redated  Reach = "redated"  // none is in the range, and an end is one of TimeChanged
)

// A RangeSampler draws the samples from which the size of a range is estimated. It checks no digest.
type RangeSampler interface {
	// SampleNodes draws headers.
	SampleNodes(ctx context.Context, from NodeSelection, draw Draw) (RandomSample[format.Header], error)
	// SampleRelationships shares a draw out among the strata. Its versions have only a header and their ends.
	SampleRelationships(
		ctx context.Context, from RelationshipSelection, draw Draw,
	) (map[RelationshipStratum]RandomSample[Version], error)
	// DueHeadersOf returns the versions of these nodes that are due in a range and have its labels, and perhaps those
	// of some other nodes.
	DueHeadersOf(ctx context.Context, r Range, nodes []format.Entity) ([]format.Header, error)
}
