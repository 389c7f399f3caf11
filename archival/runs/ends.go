package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A resolution is a node as the end of a relationship, or why it cannot be one.
type resolution struct {
	format.End
	failure error
}

// attach gives each relationship of a batch its ends, and takes those out that cannot have them.
func (c *copier) attach(ctx context.Context, batch *Batch, ends [][2]neo4jdb.End, tell outcome) error {
	unknown := map[int64]neo4jdb.End{}
	resolved := make([][2]resolution, len(ends))
	for i, pair := range ends {
		for side, end := range pair {
			entity, known := c.ends.recall(end.ID, end.Time.At)
			if resolved[i][side].End = (format.End{Entity: entity, Time: end.Time.At}); !known {
				unknown[end.ID], resolved[i][side].failure = end, errVanished
			}
		}
	}
	found, err := c.resolve(ctx, unknown)
	if err != nil {
		return err
	}
	attached := batch.Items[:0]
	for i, entry := range batch.Items {
		for side, end := range ends[i] {
			if late, isLate := found[end.ID]; isLate {
				resolved[i][side] = late
			}
		}
		if start, end := resolved[i][0], resolved[i][1]; start.failure != nil || end.failure != nil {
			tell(entry.IndexKey, entry.Source.ID, nil, errors.Join(start.failure, end.failure))
		} else {
			entry.Attach(start.End, end.End)
			attached = append(attached, entry)
		}
	}
	batch.Items = attached
	return nil
}

// resolve finds the entities of nodes that the cache does not know, and archives those that need it.
func (c *copier) resolve(ctx context.Context, unknown map[int64]neo4jdb.End) (map[int64]resolution, error) {
	found := map[int64]resolution{}
	if err := c.lookUpDue(ctx, unknown, found); err != nil || len(unknown) == 0 {
		return found, err
	}
	c.fetching.Lock()
	defer c.fetching.Unlock()
	for id, end := range unknown {
		if entity, known := c.ends.recall(id, end.Time.At); known {
			found[id] = resolution{End: format.End{Entity: entity, Time: end.Time.At}}
			delete(unknown, id)
		}
	}
	return found, c.copyNodes(ctx, func(visit func(*neo4jdb.Node) error) error {
		return c.source.Nodes(ctx, slices.Sorted(maps.Keys(unknown)), neo4jdb.WithProperties, visit)
	}, func(_ format.IndexKey, id int64, entry *Item, failure error) {
		if failure != nil {
			found[id] = resolution{failure: fmt.Errorf("its end, node %d: %w", id, failure)}
		} else {
			found[id] = resolution{End: format.End{Entity: entry.Entity, Time: entry.Time}}
		}
	})
}

// lookUpDue moves to found the due nodes that the archive has as they are. That needs no write, and so no turn.
func (c *copier) lookUpDue(ctx context.Context, unknown map[int64]neo4jdb.End, found map[int64]resolution) error {
	var due, earlier []int64
	for id, end := range unknown {
		if end.Time.State == neo4jdb.Due {
			due = append(due, id)
		}
	}
	stamps, err := c.writer.Archive.HeadersAt(ctx, format.KindDueNode, c.store, due)
	if err != nil {
		return err
	}
	take := func(holder format.Header) {
		found[holder.Source.ID] = resolution{End: format.End{Entity: holder.Entity, Time: holder.Time}}
		delete(unknown, holder.Source.ID)
	}
	for _, id := range due {
		switch holders := format.Occupants(stamps[id]); {
		case len(holders) == 0 || holders[0].Kind != format.KindDueNode || !holders[0].Time.Equal(unknown[id].Time.At):
		case holders[0].Run == c.writer.Run:
			take(holders[0])
		default: // it may have been purged since, and have this time only by chance
			earlier = append(earlier, id)
		}
	}
	slices.Sort(earlier)
	return c.source.Nodes(ctx, earlier, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
		if draft, err := draftNode(c.store, c.keys, node); err == nil {
			if verdict, holder := draft.Identify(format.Occupants(stamps[node.ID]), nil); verdict == format.Unchanged {
				take(holder)
			}
		}
		return nil
	})
}
