package purge

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A node that several owners share is timeless. Once the purge has deleted all but one of them, the rules make it a
// dependent of the last. It then counts as timeless until the run is over, as it was copied. Otherwise the order of the
// batches would decide what is deleted, and no plan could foresee that.

// keepSharedNodesTimeless takes the time from the dependents that were copied as timeless.
func (e *evidence) keepSharedNodesTimeless() {
	for _, node := range e.nodes {
		if !node.Time.Dependent || node.document == nil || !node.document.IsTimeless() {
			continue
		}
		node.Time = neo4jdb.EntityTime{}
		for _, relationship := range node.relationships {
			relationship.Start.Time = e.nodes[relationship.Start.ID].Time
			relationship.End.Time = e.nodes[relationship.End.ID].Time
		}
	}
}

// keepTimeless takes the time from an end that has become a dependent since it was proven as timeless.
func keepTimeless(live *neo4jdb.End, proven neo4jdb.End) {
	if live.ID == proven.ID && live.Time.Dependent && proven.Time.State == neo4jdb.Timeless {
		live.Time = neo4jdb.EntityTime{}
	}
}

// withoutThoseOfSharedNodes drops the relationships that are due only through a dependent that was copied as timeless.
func (p *Purger) withoutThoseOfSharedNodes(ctx context.Context, candidates []*candidate) ([]*candidate, error) {
	var dependents []int64
	for _, c := range candidates {
		for _, end := range c.relationships[0].Ends() {
			if end.Time.Dependent {
				dependents = append(dependents, end.ID)
			}
		}
	}
	shared, err := p.copiedAsTimeless(ctx, dependents)
	if err != nil || len(shared) == 0 {
		return candidates, err
	}
	isDue := func(end neo4jdb.End) bool { return end.Time.State == neo4jdb.Due && !shared[end.ID] }
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		relationship := c.relationships[0]
		return !c.isDue() && !isDue(relationship.Start) && !isDue(relationship.End)
	}), nil
}

// copiedAsTimeless returns those of the nodes that the archive has without a time.
func (p *Purger) copiedAsTimeless(ctx context.Context, nodes []int64) (map[int64]bool, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
	occupancies, err := p.Copier.Writer.Holders.At(ctx, format.KindNode, nodes)
	timeless := map[int64]bool{}
	for _, id := range nodes {
		if holder := occupancies[id].Holder; !holder.IsZero() && holder.IsTimeless() {
			timeless[id] = true
		}
	}
	return timeless, err
}
