package neo4jdb

import "github.com/coldgraph/coldgraph/archival/format"

// A Node is a node of the source, with what the rules make of it. It has properties only if it was read WithProperties.
type Node struct {
	ID     int64
	Time   EntityTime
	Label  string // the one under which it is archived and counted
	Degree int64  // set only WithDegree; a loop counts twice
	format.Node
}

// A Relationship is a relationship of the source. Its Time is its own, which only a rule for its type can give it.
type Relationship struct {
	ID         int64
	Time       EntityTime
	Start, End End
	format.Relationship
}

// An End is a node that a relationship touches.
type End struct {
	ID     int64
	Time   EntityTime // set only WithEndTimes
	Labels []string   // sorted; set only WithEndLabels, and only if the node has no time of its own
}

// Ends returns the start node and the end node.
func (r *Relationship) Ends() [2]End { return [2]End{r.Start, r.End} }

// Due reports whether the relationship is to be archived. It must have been read WithEndTimes.
func (r *Relationship) Due() bool {
	return r.Time.State == Due || r.Start.Time.State == Due || r.End.Time.State == Due
}

// Owner says which end owns the other as a dependent, if any does. It must have been read WithEndTimes.
func (r *Relationship) Owner() format.Side {
	switch {
	case r.End.Time.Dependent && r.End.Time.Owner == r.Start.ID:
		return format.StartSide
	case r.Start.Time.Dependent && r.Start.Time.Owner == r.End.ID:
		return format.EndSide
	}
	return format.NeitherSide
}

// KeepsDueNodes reports whether the relationship keeps a due end in the source. It must have been read WithEndTimes.
func (r *Relationship) KeepsDueNodes() bool {
	return r.Time.KeepsDueNodes() || r.Start.Time.KeepsDueNodes() || r.End.Time.KeepsDueNodes()
}

// A Detail is a set of flags that say what to read besides ids, labels or types, and times. Each costs the server work.
type Detail uint8

// The details.
const (
	WithProperties Detail = 1 << iota
	WithDegree            // of a node
	WithEndTimes          // of a relationship
	WithEndLabels         // of a relationship that is read WithEndTimes
	WithNotDue            // in a window, all that has a time, and not only what may be due
	WithExempt            // in a window of nodes, also those whose time is Exempt
)

func (d Detail) has(flag Detail) bool { return d&flag != 0 }
