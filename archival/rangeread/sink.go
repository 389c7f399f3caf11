package rangeread

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Role says why a node is in a range.
type Role uint8

// The roles.
const (
	Selected   Role = iota + 1 // archived as due, inside the range
	Context                    // a part of the range's context
	Neighbour                  // another end of a relationship: timeless, or due inside the range with other labels
	OutOfRange                 // an end of a relationship that has a time, and was not archived as due inside the range
	lost                       // an end whose documents are gone for good; no sink gets one
)

// OutOfRangeLabel is the label by which a sink marks a node whose role is OutOfRange.
const OutOfRangeLabel = "_OutOfRange"

// A Node is the version of a node that a range shows.
type Node struct {
	ID   int64 // the nodes of a range are numbered from 0, without gaps
	Role Role
	archival.Version
}

// asNodes gives versions a role, and no ids yet.
func asNodes(versions []archival.Version, role Role) []Node {
	nodes := make([]Node, len(versions))
	for i, version := range versions {
		nodes[i] = Node{Role: role, Version: version}
	}
	return nodes
}

// Shown returns the node's content as a snapshot has it, which differs from the stored one by the OutOfRangeLabel.
func (n *Node) Shown() (format.Content, error) {
	if n.Role != OutOfRange {
		return n.Content, nil
	}
	node, err := n.Content.Node()
	if err != nil {
		return "", fmt.Errorf("decode the node %s: %w", n.Entity, err)
	}
	if position, present := slices.BinarySearch(node.Labels, OutOfRangeLabel); !present {
		node.Labels = slices.Insert(node.Labels, position, OutOfRangeLabel)
	}
	return node.Content()
}

// A Relationship is the version of a relationship that a range shows.
type Relationship struct {
	StartID, EndID int64 // the Node.ID of each end
	archival.Version
}

// asRelationships leaves the ids of the ends unset.
func asRelationships(versions []archival.Version) []Relationship {
	relationships := make([]Relationship, len(versions))
	for i, version := range versions {
		relationships[i] = Relationship{Version: version}
	}
	return relationships
}

func (r *Relationship) ends() [2]format.Entity { return [2]format.Entity{r.Start.Entity, r.End.Entity} }

// A Sink takes the entities of a range, each once and each checked against its digest. Calls come from several
// goroutines at once. A call for a node has returned before a relationship names it. A document's content shares memory
// with a whole page, so clone what outlives the call.
type Sink interface {
	Nodes(context.Context, []Node) error
	Relationships(context.Context, []Relationship) error
}

// discard is the Sink of a reading that only counts.
type discard struct{}

func (discard) Nodes(context.Context, []Node) error                 { return nil }
func (discard) Relationships(context.Context, []Relationship) error { return nil }
