package format

import (
	"slices"
	"time"
)

// A Receipt lists the versions that one transaction of a purge deleted from the source.
type Receipt struct {
	Run           RunID     `json:"run"`
	Batch         int64     `json:"batch"` // counts up within the run
	At            time.Time `json:"at"`
	Nodes         []Ref     `json:"nodes"`
	Relationships []Ref     `json:"relationships"`
	// Owners maps the id of each node that was taken along to that of its owner.
	Owners map[int64]int64 `json:"owners,omitempty"`
	// DenseNode is the id of a dense node that lost some of its relationships in this batch, and stayed for a later
	// one.
	DenseNode *int64 `json:"hub,omitempty"`
	// Neighbours counts the relationships that were lost by the nodes which this batch did not delete, by type and by
	// the node's id.
	Neighbours map[string]map[int64]int64 `json:"neighbours,omitempty"`
	// RemovedNodes and RemovedRelationships count the versions that an erasure or an expiry took out of the two lists.
	RemovedNodes         int64 `json:"removed_nodes,omitempty"`
	RemovedRelationships int64 `json:"removed_relationships,omitempty"`
}

// Position returns the receipt's run and batch.
func (r *Receipt) Position() Marker { return Marker{Run: r.Run, Batch: r.Batch} }

// CountLoss counts a relationship under Neighbours.
func (r *Receipt) CountLoss(relationshipType string, node int64) {
	if r.Neighbours == nil {
		r.Neighbours = map[string]map[int64]int64{}
	}
	if r.Neighbours[relationshipType] == nil {
		r.Neighbours[relationshipType] = map[int64]int64{}
	}
	r.Neighbours[relationshipType][node]++
}

// Refs returns the relationships for KindRelationship, and the nodes for any other kind.
func (r *Receipt) Refs(kind Kind) []Ref {
	if kind == KindRelationship {
		return r.Relationships
	}
	return r.Nodes
}

// Remove takes versions of one kind out of the receipt, counts them, and reports whether there were any.
func (r *Receipt) Remove(kind Kind, isRemoved func(Ref) bool) (changed bool) {
	refs, removed := &r.Nodes, &r.RemovedNodes
	if kind == KindRelationship {
		refs, removed = &r.Relationships, &r.RemovedRelationships
	}
	listed := len(*refs)
	*refs = slices.DeleteFunc(*refs, isRemoved)
	*removed += int64(listed - len(*refs))
	return len(*refs) < listed
}
