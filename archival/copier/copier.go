package copier

import (
	"context"
	"errors"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/throttle"
)

// Options are what a Copier works with.
type Options struct {
	// Session has an unfinished archive run, whose cursor and report the stages use.
	Session   *runs.Session
	Source    *neo4jdb.Database
	Selection *neo4jdb.Selection // the source, seen through the run's rules
	Drafter   rules.Drafter
	Writer    *Writer
	Throttle  *throttle.Throttle
}

// A Copier takes entities from the source into the archive. It is safe for concurrent use.
type Copier struct {
	Options
	ends *endCache
	// renew names what must get a new version, whatever the archive says that it has.
	renew map[neo4jdb.Element]bool
	// premise is given to every item.
	premise premise

	copyingEnds sync.Mutex // lets one worker at a time copy ends, so that each is written once
}

// New returns a Copier that remembers nothing yet.
func New(options Options) *Copier {
	return &Copier{Options: options, ends: newEndCache(options.Drafter.Store)}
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
	// isContext is set for what was read as context.
	isContext bool
}

func (r result) hasVanished() bool { return errors.Is(r.failure, errVanished) }

// errVanished is the failure of a relationship that the application deleted, with an end, while it was being copied.
var errVanished = errors.New("it was deleted while it was read")

// copyNodes archives the nodes that read yields, and passes report the result for each.
func (c *Copier) copyNodes(ctx context.Context, read reader[neo4jdb.Node], report func(result)) error {
	batch := &Batch{}
	flush := func() error {
		c.Throttle.Wait(len(batch.Items))
		if err := c.write(ctx, batch, report); err != nil {
			return err
		}
		c.ends.remember(batch.Items)
		c.noteLinkedSets(batch.Items)
		batch = &Batch{}
		return nil
	}
	err := read(func(node *neo4jdb.Node) error {
		draft, err := c.Drafter.Node(node)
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
		item.premise = c.premise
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
		draft, properties, err := c.Drafter.Relationship(relationship)
		if err != nil {
			isContext := !relationship.Due()
			report(result{key: relationship.IndexKey(), id: relationship.ID, failure: err, isContext: isContext})
			return nil
		}
		if batch.Full(c.Throttle.BatchSize) {
			if err := flush(); err != nil {
				return err
			}
		}
		item := batch.Add(draft, relationship.Type, properties)
		item.Renew = c.renew[neo4jdb.RelationshipElement(relationship.ID)]
		item.premise = c.premise
		ends = append(ends, endPair{&relationship.Start, &relationship.End})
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
	c.confirm(batch.Items)
	for _, item := range batch.Items {
		report(item.result(item.Rejected))
	}
	return nil
}

func (i *Item) result(failure error) result {
	return result{key: i.IndexKey, id: i.Source.ID, item: i, failure: failure, isContext: i.Context}
}

// confirm notes that the source has these items, so that nobody need look for them again in this run.
func (c *Copier) confirm(items []*Item) {
	for _, item := range items {
		c.Writer.Holders.SetConfirmed(item.Kind, item.Source.ID, item.IsKnown() && !item.occupancy.IsShared)
	}
}
