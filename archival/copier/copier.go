package copier

import (
	"context"
	"errors"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/throttle"
)

// Options are what a Copier works with.
type Options struct {
	Source    *neo4jdb.Database
	Selection *neo4jdb.Selection // the source, seen through the run's rules
	Keys      format.Keys
	Writer    *Writer
	Throttle  *throttle.Throttle
}

// A Copier takes entities from the source into the archive. It is safe for concurrent use.
type Copier struct {
	Options
	store format.Store
	ends  *endCache
	// renew names what must get a new version, whatever the archive says that it has.
	renew map[neo4jdb.Element]bool

	copyingEnds sync.Mutex // lets one worker at a time copy ends, so that each is written once
}

// New returns a Copier that remembers nothing yet.
func New(options Options) *Copier {
	store := format.StoreOf(options.Source.StoreID)
	return &Copier{Options: options, store: store, ends: newEndCache(store)}
}

// A reader passes entities of the source to visit, with their properties.
type reader[T any] func(visit func(*T) error) error

// A result says what became of one entity: it has either the item that holds it, or the reason why it cannot be
// archived.
type result struct {
	key     format.IndexKey
	id      int64
	item    *Item
	failure error
}

// errVanished is the failure of a relationship that the application deleted, with an end, while it was being copied.
var errVanished = errors.New("it was deleted while it was read")

// DraftNode encodes a node as the copier would store it: in its own right if it is due, and otherwise as context.
func (c *Copier) DraftNode(node *neo4jdb.Node) (*format.Draft, error) {
	kind := format.KindContextNode
	if node.Time.State == neo4jdb.Due {
		kind = format.KindNode
	}
	return format.NewNodeDraft(format.SourceID{Store: c.store, ID: node.ID}, kind, node.Time.At, node.Node, c.Keys)
}

func (c *Copier) draftRelationship(live *neo4jdb.Relationship) (*format.Draft, error) {
	id := format.SourceID{Store: c.store, ID: live.ID}
	draft, err := format.NewRelationshipDraft(id, live.Time.At, live.Relationship, live.Start.ID, live.End.ID)
	if err != nil {
		return nil, err
	}
	draft.StartDue = live.Start.Time.State == neo4jdb.Due
	draft.EndDue = live.End.Time.State == neo4jdb.Due
	return draft, nil
}

// copyNodes archives the nodes that read yields, and passes report the result for each.
func (c *Copier) copyNodes(ctx context.Context, read reader[neo4jdb.Node], report func(result)) error {
	batch := &Batch{}
	flush := func() error {
		c.Throttle.Wait(len(batch.Items))
		if err := c.write(ctx, batch, report); err != nil {
			return err
		}
		c.ends.remember(batch.Items)
		batch = &Batch{}
		return nil
	}
	err := read(func(node *neo4jdb.Node) error {
		draft, err := c.DraftNode(node)
		if err != nil {
			report(result{key: node.IndexKey(), id: node.ID, failure: err})
			return nil
		}
		if batch.Full(c.Throttle.BatchSize) {
			if err := flush(); err != nil {
				return err
			}
		}
		item := batch.Add(draft, node.Label, node.Properties)
		item.Renew = c.renew[neo4jdb.NodeElement(node.ID)]
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// copyRelationships archives the relationships that read yields, each after both of its ends, and passes report the
// result for each. The ends must have their times.
func (c *Copier) copyRelationships(ctx context.Context, read reader[neo4jdb.Relationship], report func(result)) error {
	batch := &Batch{}
	var ends []endPair // of each item
	flush := func() error {
		c.Throttle.Wait(len(batch.Items))
		if err := c.attachEnds(ctx, batch, ends, report); err != nil {
			return err
		}
		if err := c.write(ctx, batch, report); err != nil {
			return err
		}
		batch = &Batch{}
		ends = ends[:0]
		return nil
	}
	err := read(func(relationship *neo4jdb.Relationship) error {
		draft, err := c.draftRelationship(relationship)
		if err != nil {
			report(result{key: relationship.IndexKey(), id: relationship.ID, failure: err})
			return nil
		}
		if batch.Full(c.Throttle.BatchSize) {
			if err := flush(); err != nil {
				return err
			}
		}
		item := batch.Add(draft, relationship.Type, relationship.Properties)
		item.Renew = c.renew[neo4jdb.RelationshipElement(relationship.ID)]
		ends = append(ends, endPair{relationship.Start, relationship.End})
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func (c *Copier) write(ctx context.Context, batch *Batch, report func(result)) error {
	if err := c.Writer.Write(ctx, batch); err != nil {
		return err
	}
	for _, item := range batch.Items {
		report(result{key: item.IndexKey, id: item.Source.ID, item: item, failure: item.Rejected})
	}
	return nil
}
