package neo4jdb

import (
	"cmp"
	"context"
)

// A Cursor is a place in a scan. Nodes are in the order of their ids. Relationships are in the order of their start
// nodes, and those of one node in the order of their own ids.
//
// Nothing else is assumed of a relationship's id. In Neo4j's block format those begin at 2^60, with wide gaps.
type Cursor struct {
	Node         int64 `json:"node"`
	Relationship int64 `json:"relationship"` // zero at the beginning of a node
}

// Compare orders two cursors.
func (c Cursor) Compare(other Cursor) int {
	return cmp.Or(cmp.Compare(c.Node, other.Node), cmp.Compare(c.Relationship, other.Relationship))
}

// A Window is a part of a scan: the nodes, or the relationships, from From up to but not including To.
type Window struct {
	From, To Cursor
	// Size is how many entities it can hold.
	Size int64

	// relationships lists the ids, if the window is a part of one node's relationships.
	relationships []int64
}

func (w Window) nodeIDs() idRange { return idRange{from: w.From.Node, to: w.To.Node} }

func (w Window) isPartOfNode() bool { return w.From.Relationship != 0 || w.To.Relationship != 0 }

// A Cutter gives the windows of a scan in their order.
type Cutter interface {
	// Done reports whether no window is left.
	Done() bool
	// Next returns a window of at most size entities. It must not be called once the Cutter is done.
	Next(ctx context.Context, size int64) (Window, error)
}

// NodeWindows covers the nodes from a cursor on, whose ids are below limit.
func NodeWindows(from Cursor, limit int64) Cutter { return &nodeCutter{next: from.Node, limit: limit} }

type nodeCutter struct{ next, limit int64 }

func (c *nodeCutter) Done() bool { return c.next >= c.limit }

func (c *nodeCutter) Next(_ context.Context, size int64) (Window, error) {
	from := c.next
	c.next = min(from+size, c.limit)
	return Window{From: Cursor{Node: from}, To: Cursor{Node: c.next}, Size: c.next - from}, nil
}
