package runs

import (
	"context"
	"errors"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// errKept ends a walk over a hub's relationships.
var errKept = errors.New("the hub stays")

// purgeHub deletes a node that has too many relationships for one transaction. Each transaction locks and compares the
// node again. Nothing is stripped until all of it is known to be deletable, since a node that stays should stay whole.
func (p *purger) purgeHub(ctx context.Context, hub *neo4jdb.Node) error {
	if err := neo4jdb.Retry(ctx, func() error { return p.vet(ctx, hub) }); err != nil {
		return ignore(err, errKept)
	}
	for {
		t, err := p.nextStrip(ctx, hub)
		if err != nil {
			return err
		}
		clear(p.gone)
		clear(p.going)
		before := p.state().Report.Relationships.Deleted
		if err := p.settleAlone(ctx, t, p.delete); err != nil || !t.strip {
			return ignore(err, errKept)
		}
		p.Meter.Advance(0, p.state().Report.Relationships.Deleted-before)
		if p.stop.Err() != nil {
			return context.Cause(p.stop)
		}
		if err := p.trail(ctx); err != nil {
			return err
		}
	}
}

func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// settleAlone takes one target through its rounds, and returns errKept if it stays.
func (p *purger) settleAlone(ctx context.Context, t *target, act func(context.Context, []*unit) ([]*unit, error)) error {
	r, err := p.prove(ctx, []*target{t})
	if err != nil {
		return err
	}
	done, err := p.finish(ctx, r, act)
	if err == nil && !done {
		return errKept
	}
	return err
}

// vet proves every relationship of a hub, and deletes none.
func (p *purger) vet(ctx context.Context, hub *neo4jdb.Node) error {
	if !p.Settings.CutLinks { // the usual reason, and cheap to find
		err := p.source.AllRelationshipsOf(ctx, hub.ID, neo4jdb.WithEndTimes, func(link *neo4jdb.Relationship) error {
			if link.KeepsDueNodes() {
				p.keep(&unit{target: &target{node: hub}}, KeptByNewerData, "")
				return errKept
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if stripping := p.state().Stripping; stripping != nil && *stripping == hub.ID {
		return nil // it was proven before the first strip
	}
	var chunk []*neo4jdb.Relationship
	flush := func() error {
		t := &target{node: hub, links: chunk, strip: true}
		chunk = nil
		return p.settleAlone(ctx, t, func(context.Context, []*unit) ([]*unit, error) { return nil, nil })
	}
	err := p.source.AllRelationshipsOf(ctx, hub.ID, 0, func(link *neo4jdb.Relationship) error {
		if chunk = append(chunk, link); len(chunk) < batchLinks {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// nextStrip returns some of a hub's relationships, or the hub itself once they fit in one transaction.
func (p *purger) nextStrip(ctx context.Context, hub *neo4jdb.Node) (t *target, err error) {
	err = neo4jdb.Retry(ctx, func() error {
		t = &target{node: hub}
		return p.source.RelationshipsOf(ctx, []int64{hub.ID}, batchLinks, func(link *neo4jdb.Relationship) error {
			t.links = append(t.links, link)
			return nil
		})
	})
	if t.strip = len(t.links) == batchLinks; !t.strip {
		t.links = nil
	}
	return t, err
}
