package copier

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// An endPair is the start node and the end node of a relationship, as the source has them.
type endPair [2]*neo4jdb.End

// An archivedEnd is a node as a relationship's document names it, or the reason why the archive cannot have the node.
type archivedEnd struct {
	format.End
	failure error
}

func archivedEndOf(header format.Header) archivedEnd {
	return archivedEnd{End: format.End{Entity: header.Entity, Time: header.Time}}
}

// attachEnds gives each relationship of a batch the entities of its ends. It reports and takes out those that cannot
// have them.
func (c *Copier) attachEnds(ctx context.Context, batch *Batch, ends []endPair, report func(result)) error {
	archived := make([][2]archivedEnd, len(ends))
	unknown := map[int64]*neo4jdb.End{}
	for i, pair := range ends {
		for side, end := range pair {
			cached, known := c.ends.recall(end)
			if known {
				archived[i][side].End = cached
				continue
			}
			// An end counts as vanished until findEnds has found it.
			archived[i][side].failure = errVanished
			unknown[end.ID] = end
		}
	}
	found, err := c.findEnds(ctx, unknown)
	if err != nil {
		return err
	}
	attached := batch.Items[:0]
	for i, item := range batch.Items {
		for side, end := range ends[i] {
			if foundEnd, ok := found[end.ID]; ok {
				archived[i][side] = foundEnd
			}
		}
		start, end := archived[i][0], archived[i][1]
		if failure := errors.Join(start.failure, end.failure); failure != nil {
			report(item.result(failure))
			continue
		}
		item.Attach(start.End, end.End)
		attached = append(attached, item)
	}
	batch.Items = attached
	return nil
}

// findEnds finds the entities of nodes that the cache does not know, and copies those that the archive lacks. A node
// that the source no longer has is missing from the result. findEnds deletes entries from unknown as it goes.
func (c *Copier) findEnds(ctx context.Context, unknown map[int64]*neo4jdb.End) (map[int64]archivedEnd, error) {
	found, err := c.lookUpConfirmedEnds(ctx, unknown)
	if err != nil {
		return nil, err
	}
	for id := range found {
		delete(unknown, id)
	}
	if len(unknown) == 0 {
		return found, nil
	}

	c.copyingEnds.Lock()
	defer c.copyingEnds.Unlock()
	// Another worker may have copied some while this one waited for its turn.
	for id, end := range unknown {
		if cached, known := c.ends.recall(end); known {
			found[id] = archivedEnd{End: cached}
			delete(unknown, id)
		}
	}
	read := func(visit func(*neo4jdb.Node) error) error {
		return c.Selection.Nodes(ctx, slices.Sorted(maps.Keys(unknown)), neo4jdb.WithProperties, visit)
	}
	return found, c.copyNodes(ctx, read, func(copied result) {
		if copied.failure != nil {
			found[copied.id] = archivedEnd{failure: fmt.Errorf("its end, node %d: %w", copied.id, copied.failure)}
			return
		}
		if copied.item.IsKnown() {
			found[copied.id] = archivedEndOf(copied.item.Header)
		}
	})
}

// lookUpConfirmedEnds finds the nodes that this run has copied already. It only reads, so workers need not take turns
// at it.
func (c *Copier) lookUpConfirmedEnds(ctx context.Context, ends map[int64]*neo4jdb.End) (map[int64]archivedEnd, error) {
	var confirmed []int64
	for id := range ends {
		if c.Writer.Holders.IsConfirmed(format.KindNode, id) {
			confirmed = append(confirmed, id)
		}
	}
	occupancies, err := c.Writer.occupancies(ctx, format.KindNode, confirmed)
	if err != nil {
		return nil, err
	}

	found := map[int64]archivedEnd{}
	for _, id := range confirmed {
		holder, live := occupancies[id].Holder, ends[id].Time
		if !holder.IsZero() && holder.Time.Equal(live.At) && (holder.IsDue() || live.State != neo4jdb.Due) {
			found[id] = archivedEndOf(holder)
		}
	}
	return found, nil
}
