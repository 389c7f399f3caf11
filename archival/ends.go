package archival

import (
	"context"
	"errors"
	"fmt"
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
			entity, known := c.ends.recall(end.ID, end.Clock.Time)
			if resolved[i][side].End = (format.End{Entity: entity, Time: end.Clock.Time}); !known {
				unknown[end.ID], resolved[i][side].failure = end, errVanished
			}
		}
	}
	found, err := c.resolve(ctx, unknown)
	if err != nil {
		return err
	}
	attached := batch.Entries[:0]
	for i, entry := range batch.Entries {
		for side, end := range ends[i] {
			if late, isLate := found[end.ID]; isLate {
				resolved[i][side] = late
			}
		}
		if start, end := resolved[i][0], resolved[i][1]; start.failure != nil || end.failure != nil {
			tell(entry.Shelf, entry.Place.ID, nil, errors.Join(start.failure, end.failure))
		} else {
			entry.Attach(start.End, end.End)
			attached = append(attached, entry)
		}
	}
	batch.Entries = attached
	return nil
}

// resolve finds the entities of nodes that the cache does not know, and archives those that need it.
func (c *copier) resolve(ctx context.Context, unknown map[int64]neo4jdb.End) (map[int64]resolution, error) {
	found := map[int64]resolution{}
	var due, others []int64
	for id, end := range unknown {
		if end.Clock.Standing == neo4jdb.Due {
			due = append(due, id)
		} else {
			others = append(others, id)
		}
	}
	due, err := c.lookUpDue(ctx, due, unknown, found)
	if err == nil {
		err = c.fetchEnds(ctx, due, found)
	}
	if err != nil || len(others) == 0 {
		return found, err
	}
	c.fetching.Lock()
	defer c.fetching.Unlock()
	others = slices.DeleteFunc(others, func(id int64) bool {
		entity, known := c.ends.recall(id, unknown[id].Clock.Time)
		if known {
			found[id] = resolution{End: format.End{Entity: entity, Time: unknown[id].Clock.Time}}
		}
		return known
	})
	return found, c.fetchEnds(ctx, others, found)
}

func (c *copier) fetchEnds(ctx context.Context, ids []int64, found map[int64]resolution) error {
	slices.Sort(ids)
	return c.copyNodes(ctx, func(visit func(*neo4jdb.Node) error) error {
		return c.source.Nodes(ctx, ids, neo4jdb.WithProperties, visit)
	}, func(_ format.Shelf, id int64, entry *Entry, failure error) {
		if failure != nil {
			found[id] = resolution{failure: fmt.Errorf("its end, node %d: %w", id, failure)}
		} else {
			found[id] = resolution{End: format.End{Entity: entry.Entity, Time: entry.Time}}
		}
	})
}

// lookUpDue finds the due nodes that this run has written, which spares reading them again, and returns the others.
func (c *copier) lookUpDue(ctx context.Context, due []int64, ends map[int64]neo4jdb.End, found map[int64]resolution) ([]int64, error) {
	stamps, err := stampsAt(ctx, c.writer.Archive, format.DueNode, c.store, due)
	return slices.DeleteFunc(due, func(id int64) bool {
		at, holders := ends[id].Clock.Time, format.Holders(stamps[id])
		// A holder from an earlier run may have been purged since, and have this time only by chance.
		written := len(holders) > 0 && holders[0].Run == c.writer.Run && holders[0].Kind == format.DueNode && holders[0].Time.Equal(at)
		if written {
			found[id] = resolution{End: format.End{Entity: holders[0].Entity, Time: at}}
		}
		return written
	}), err
}
