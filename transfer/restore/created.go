package restore

import (
	"sync"

	"github.com/coldgraph/coldgraph/internal/idset"
)

// createdIDs are the ids that a run has given to entities, so that they are not those of any other. It is safe for
// concurrent use.
type createdIDs struct {
	mutex sync.Mutex
	nodes idset.Set
	// relationships has only those between two nodes that were live before. The others are known by their ends, which
	// saves memory because relationship ids need not be dense.
	relationships idset.Set
}

// add takes the ids of a batch, in its order.
func (c *createdIDs) add(batch []*item, ids []int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i, it := range batch {
		switch {
		case !it.isRelationship():
			c.nodes.Add(ids[i])
		case !c.nodes.Has(it.relationship.Start) && !c.nodes.Has(it.relationship.End):
			c.relationships.Add(ids[i])
		}
	}
}

func (c *createdIDs) hasNode(id int64) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.nodes.Has(id)
}

// hasRelationship reports whether the relationship with this id, between these nodes, is newer than the run.
func (c *createdIDs) hasRelationship(id, start, end int64) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.relationships.Has(id) || c.nodes.Has(start) || c.nodes.Has(end)
}
