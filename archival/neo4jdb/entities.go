package neo4jdb

import (
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Node is a node of the source, with what the rules make of it.
type Node struct {
	ID    int64
	Time  EntityTime
	Label string // the one that it is filed under
	// Degree counts a loop twice. It and the properties are there only if they were asked for.
	Degree int64
	format.Node
}

// A Relationship is a relationship of the source. Its Clock is its own, and is set only by a type rule.
type Relationship struct {
	ID         int64
	Time       EntityTime
	Start, End End
	format.Relationship
}

// An End is a node that a relationship touches. Its Clock is there only if it was asked for.
type End struct {
	ID   int64
	Time EntityTime
}

// Due reports whether the relationship is to be archived. It needs the clocks of the ends.
func (r *Relationship) Due() bool {
	return r.Time.State == Due || r.Start.Time.State == Due || r.End.Time.State == Due
}

// KeepsDueNodes reports whether the relationship keeps a due end in the source. It needs the clocks of the ends.
func (r *Relationship) KeepsDueNodes() bool {
	return r.Time.KeepsDueNodes() || r.Start.Time.KeepsDueNodes() || r.End.Time.KeepsDueNodes()
}

// A Detail is a set of what to read besides ids, names and clocks. Each costs the server something.
type Detail uint8

// The details.
const (
	WithProperties Detail = 1 << iota
	WithDegree            // of a node
	WithEndTimes          // of a relationship
	WithNotDue            // in a window, all that has a time, and not only what may be due
)
