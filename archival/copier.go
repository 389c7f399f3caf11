package archival

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A copier takes entities from the source into the archive. It is safe for concurrent use.
type copier struct {
	source *neo4jdb.Selection
	writer *Writer
	store  format.Store
	keys   format.Keys
	size   int // of a batch
	ends   *endCache
	// pace is called before each batch with its size, and may wait.
	pace func(entities int)
	// renew names what must get a new version, whatever the archive says that it has.
	renew map[element]bool

	fetching sync.Mutex // so that a hub is written once
}

// An element names a node or a relationship of the source.
type element struct {
	link bool
	id   int64
}

// An outcome is told what became of an entity: the entry that holds it, or else why it cannot be archived.
type outcome func(shelf format.Shelf, id int64, entry *Entry, failure error)

// errVanished is the failure of a relationship whose end was deleted, and so itself, while it was being copied.
var errVanished = errors.New("it was deleted while it was read")

func draftNode(store format.Store, keys format.Keys, node *neo4jdb.Node) (*format.Draft, error) {
	kind := format.ContextNode
	if node.Clock.Standing == neo4jdb.Due {
		kind = format.DueNode
	}
	return format.NewNodeDraft(format.Place{Store: store, ID: node.ID}, kind, node.Clock.Time, node.Node, keys)
}

func draftLink(store format.Store, link *neo4jdb.Relationship) (*format.Draft, error) {
	return format.NewLinkDraft(format.Place{Store: store, ID: link.ID}, link.Clock.Time, link.Relationship, link.Start.ID, link.End.ID)
}

func nodeShelf(node *neo4jdb.Node) format.Shelf {
	return format.Shelf{Kind: format.DueNode, Name: node.Label}
}

func linkShelf(link *neo4jdb.Relationship) format.Shelf {
	return format.Shelf{Kind: format.Link, Name: link.Type}
}

func (c *copier) write(ctx context.Context, batch *Batch, tell outcome) error {
	if err := c.writer.Write(ctx, batch); err != nil {
		return err
	}
	for _, entry := range batch.Entries {
		tell(entry.Shelf, entry.Place.ID, entry, entry.Rejected)
	}
	return nil
}

// copyNodes archives the nodes that read yields: those that are due in their own right, and the others as context.
func (c *copier) copyNodes(ctx context.Context, read func(func(*neo4jdb.Node) error) error, tell outcome) error {
	batch := &Batch{}
	flush := func() error {
		c.pace(len(batch.Entries))
		err := c.write(ctx, batch, tell)
		if err == nil {
			c.ends.remember(batch.Entries)
		}
		batch = &Batch{}
		return err
	}
	err := read(func(node *neo4jdb.Node) error {
		draft, err := draftNode(c.store, c.keys, node)
		if err != nil {
			tell(nodeShelf(node), node.ID, nil, err)
			return nil
		}
		if batch.Full(c.size) {
			if err := flush(); err != nil {
				return err
			}
		}
		batch.Add(draft, node.Label, node.Properties).Renew = c.renew[element{id: node.ID}]
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// copyLinks archives the relationships that read yields, each after both of its ends.
func (c *copier) copyLinks(ctx context.Context, read func(func(*neo4jdb.Relationship) error) error, tell outcome) error {
	batch, ends := &Batch{}, [][2]neo4jdb.End(nil)
	flush := func() error {
		c.pace(len(batch.Entries))
		err := c.attach(ctx, batch, ends, tell)
		if err == nil {
			err = c.write(ctx, batch, tell)
		}
		batch, ends = &Batch{}, ends[:0]
		return err
	}
	err := read(func(link *neo4jdb.Relationship) error {
		draft, err := draftLink(c.store, link)
		if err != nil {
			tell(linkShelf(link), link.ID, nil, err)
			return nil
		}
		if batch.Full(c.size) {
			if err := flush(); err != nil {
				return err
			}
		}
		draft.StartDue, draft.EndDue = link.Start.Clock.Standing == neo4jdb.Due, link.End.Clock.Standing == neo4jdb.Due
		batch.Add(draft, link.Type, link.Properties).Renew = c.renew[element{true, link.ID}]
		ends = append(ends, [2]neo4jdb.End{link.Start, link.End})
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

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
	if err := c.lookUpDue(ctx, unknown, found); err != nil || len(unknown) == 0 {
		return found, err
	}
	c.fetching.Lock()
	defer c.fetching.Unlock()
	for id, end := range unknown {
		if entity, known := c.ends.recall(id, end.Clock.Time); known {
			found[id] = resolution{End: format.End{Entity: entity, Time: end.Clock.Time}}
			delete(unknown, id)
		}
	}
	return found, c.copyNodes(ctx, func(visit func(*neo4jdb.Node) error) error {
		return c.source.Nodes(ctx, slices.Sorted(maps.Keys(unknown)), neo4jdb.WithProperties, visit)
	}, func(_ format.Shelf, id int64, entry *Entry, failure error) {
		if failure != nil {
			found[id] = resolution{failure: fmt.Errorf("its end, node %d: %w", id, failure)}
		} else {
			found[id] = resolution{End: format.End{Entity: entry.Entity, Time: entry.Time}}
		}
	})
}

// lookUpDue moves to found the due nodes that this run has written, which spares reading them again.
func (c *copier) lookUpDue(ctx context.Context, unknown map[int64]neo4jdb.End, found map[int64]resolution) error {
	var due []int64
	for id, end := range unknown {
		if end.Clock.Standing == neo4jdb.Due {
			due = append(due, id)
		}
	}
	stamps, err := stampsAt(ctx, c.writer.Archive, format.DueNode, c.store, due)
	for _, id := range due {
		at := unknown[id].Clock.Time
		// A holder from an earlier run may have been purged since, and have this time only by chance.
		if holders := format.Holders(stamps[id]); len(holders) > 0 && holders[0].Run == c.writer.Run && holders[0].Kind == format.DueNode && holders[0].Time.Equal(at) {
			found[id] = resolution{End: format.End{Entity: holders[0].Entity, Time: at}}
			delete(unknown, id)
		}
	}
	return err
}
