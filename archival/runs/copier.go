package runs

import (
	"context"
	"errors"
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

	fetching sync.Mutex // so that an end is written once
}

// An element names a node or a relationship of the source.
type element struct {
	link bool
	id   int64
}

// An outcome is told what became of an entity: the entry that holds it, or else why it cannot be archived.
type outcome func(shelf format.IndexKey, id int64, entry *Item, failure error)

// errVanished is the failure of a relationship whose end was deleted, and so itself, while it was being copied.
var errVanished = errors.New("it was deleted while it was read")

func draftNode(store format.Store, keys format.Keys, node *neo4jdb.Node) (*format.Draft, error) {
	kind := format.KindContextNode
	if node.Time.State == neo4jdb.Due {
		kind = format.KindDueNode
	}
	return format.NewNodeDraft(format.SourceID{Store: store, ID: node.ID}, kind, node.Time.At, node.Node, keys)
}

func draftLink(store format.Store, link *neo4jdb.Relationship) (*format.Draft, error) {
	return format.NewRelationshipDraft(format.SourceID{Store: store, ID: link.ID}, link.Time.At, link.Relationship, link.Start.ID, link.End.ID)
}

func nodeShelf(node *neo4jdb.Node) format.IndexKey {
	return format.IndexKey{Kind: format.KindDueNode, Name: node.Label}
}

func linkShelf(link *neo4jdb.Relationship) format.IndexKey {
	return format.IndexKey{Kind: format.KindRelationship, Name: link.Type}
}

func (c *copier) write(ctx context.Context, batch *Batch, tell outcome) error {
	if err := c.writer.Write(ctx, batch); err != nil {
		return err
	}
	for _, entry := range batch.Items {
		tell(entry.IndexKey, entry.Source.ID, entry, entry.Rejected)
	}
	return nil
}

// copyNodes archives the nodes that read yields: those that are due in their own right, and the others as context.
func (c *copier) copyNodes(ctx context.Context, read func(func(*neo4jdb.Node) error) error, tell outcome) error {
	batch := &Batch{}
	flush := func() error {
		c.pace(len(batch.Items))
		err := c.write(ctx, batch, tell)
		if err == nil {
			c.ends.remember(batch.Items)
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
		c.pace(len(batch.Items))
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
		draft.StartDue, draft.EndDue = link.Start.Time.State == neo4jdb.Due, link.End.Time.State == neo4jdb.Due
		batch.Add(draft, link.Type, link.Properties).Renew = c.renew[element{true, link.ID}]
		ends = append(ends, [2]neo4jdb.End{link.Start, link.End})
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
