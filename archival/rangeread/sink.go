package rangeread

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Role says why a node is in a range.
type Role uint8

// The roles.
const (
	Selected   Role = iota + 1 // archived in its own right, inside the range
	Neighbour                  // an end of a relationship, timeless or inside the range
	OutOfRange                 // an end of a relationship, with a time outside the range
)

// OutOfRangeLabel is the label by which a sink marks a node whose role is OutOfRange.
const OutOfRangeLabel = "_OutOfRange"

// A Node is the version of a node that a range shows.
type Node struct {
	ID   int64 // the nodes of a range are numbered from 0, without gaps
	Role Role
	archival.Version
}

// A Relationship is the version of a relationship that a range shows.
type Relationship struct {
	StartID, EndID int64 // the Node.ID of each end
	archival.Version
}

func (r *Relationship) ends() [2]format.Entity { return [2]format.Entity{r.Start.Entity, r.End.Entity} }

// A Sink takes the entities of a range, each once and each checked against its digest. Calls come from several
// goroutines at once. All Selected nodes come first, and a call for any node has returned before a relationship names
// it. A document's content shares memory with a whole page, so clone what outlives the call.
type Sink interface {
	Nodes(context.Context, []Node) error
	Relationships(context.Context, []Relationship) error
}
