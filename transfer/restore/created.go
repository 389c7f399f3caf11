package restore

import (
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// createdIDs are the ids that a run has given to entities, so that they are not those of any other. It is safe for
// concurrent use.
type createdIDs struct {
	mutex sync.Mutex
	ids   archival.PerKind[idset.Set]
}

// add takes the ids of a batch, and reports whether it had none of them.
func (c *createdIDs) add(kind format.Kind, ids []int64) (allNew bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	set := c.ids.Of(kind)
	allNew = !slices.ContainsFunc(ids, set.Has)
	for _, id := range ids {
		set.Add(id)
	}
	return allNew
}

func (c *createdIDs) hasNode(id int64) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.ids.Nodes.Has(id)
}

// hasRelationship reports whether the relationship with this id, between these nodes, is newer than the run.
func (c *createdIDs) hasRelationship(id, start, end int64) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.ids.Relationships.Has(id) || c.ids.Nodes.Has(start) || c.ids.Nodes.Has(end)
}
