package runs

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// catchUp copies units again as the source has them now, with a new version for each fault. It returns the targets
// that are worth another proof, and counts the others.
func (p *purger) catchUp(ctx context.Context, units []*unit) (targets []*target, err error) {
	if len(units) == 0 {
		return nil, nil
	}
	if units, err = p.stillDue(ctx, units); err != nil || len(units) == 0 {
		return nil, err
	}
	if err := p.Archive.ForgetDeletedIndices(ctx); err != nil {
		return nil, err
	}
	var failures map[element]error
	err = neo4jdb.Retry(ctx, func() (err error) {
		failures, err = p.recopy(ctx, units)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, u := range units {
		if i := slices.IndexFunc(u.elements(), func(e element) bool { return failures[e] != nil }); i >= 0 {
			p.keep(u, KeptNotArchivable, failures[u.elements()[i]].Error())
		} else {
			u.rounds, u.renewed = u.rounds+1, u.faults
			targets = append(targets, u.target)
		}
	}
	return targets, p.Archive.Refresh(ctx)
}

// elements lists all that must be in the archive before the unit may go.
func (u *unit) elements() []element {
	var all []element
	for _, node := range u.members {
		all = append(all, element{id: node.ID})
	}
	for _, link := range u.attached {
		all = append(all, element{true, link.ID}, element{id: link.Start.ID}, element{id: link.End.ID})
	}
	return all
}

// stillDue reads the targets again, and counts those that are gone or no longer due.
func (p *purger) stillDue(ctx context.Context, units []*unit) ([]*unit, error) {
	var nodeIDs, linkIDs []int64
	for _, u := range units {
		if u.node != nil {
			nodeIDs = append(nodeIDs, u.node.ID)
		}
		for _, link := range u.links {
			linkIDs = append(linkIDs, link.ID)
		}
	}
	nodes, links := map[int64]*neo4jdb.Node{}, map[int64]*neo4jdb.Relationship{}
	err := neo4jdb.Retry(ctx, func() error {
		return errors.Join(
			p.source.Nodes(ctx, nodeIDs, neo4jdb.WithDegree, func(node *neo4jdb.Node) error { nodes[node.ID] = node; return nil }),
			p.source.Relationships(ctx, linkIDs, 0, func(link *neo4jdb.Relationship) error { links[link.ID] = link; return nil }),
		)
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(units, func(u *unit) bool {
		now := target{strip: u.strip, rounds: u.rounds}
		for _, link := range u.links {
			if found := links[link.ID]; found != nil && found.Start.ID == link.Start.ID && found.End.ID == link.End.ID {
				now.links = append(now.links, found)
			}
		}
		var clock neo4jdb.EntityTime
		if u.node != nil {
			if now.node = nodes[u.node.ID]; now.node != nil {
				clock = now.node.Time
			}
		} else if len(now.links) > 0 {
			clock = now.links[0].Time
		}
		switch {
		case now.node == nil && (u.node != nil || len(now.links) == 0):
			p.tally.Count(u.shelf(), Counts{Seen: 1, Vanished: 1})
		case clock.State != neo4jdb.Due || clock.Dependent:
			p.keep(u, KeptNotDue, "")
		case now.node != nil && !now.strip && now.node.Degree > 2*batchLinks:
			p.keep(u, KeptChanging, "")
		default:
			*u.target = now
			return false
		}
		return true
	}), nil
}

// recopier is the run's copier without its memory of ends, which may be stale.
func (p *purger) recopier() *copier {
	return &copier{
		source: p.source, writer: p.copier.writer, store: p.copier.store, keys: p.copier.keys, size: p.copier.size, pace: p.copier.pace,
		ends: newEndCache(p.copier.store), renew: map[element]bool{},
	}
}

// recopy returns why those elements cannot be archived that cannot.
func (p *purger) recopy(ctx context.Context, units []*unit) (map[element]error, error) {
	c := p.recopier()
	// The writer must see the last receipts, and what an earlier try has written.
	if err := p.Archive.Refresh(ctx); err != nil {
		return nil, err
	}
	ids, shared := map[bool]map[int64]bool{false: {}, true: {}}, map[int64]bool{}
	asCopied := func(id int64, clock *neo4jdb.EntityTime) {
		if shared[id] && clock.Dependent {
			*clock = neo4jdb.EntityTime{}
		}
	}
	for _, u := range units {
		for _, id := range u.context {
			shared[id] = true
		}
		for _, e := range u.elements() {
			ids[e.link][e.id] = true
		}
		for _, fault := range u.faults {
			c.renew[fault] = true
		}
	}
	failures := map[element]error{}
	tell := func(shelf format.IndexKey, id int64, entry *Item, failure error) {
		e := element{shelf.Kind == format.KindRelationship, id}
		if failure != nil && !errors.Is(failure, errVanished) {
			failures[e] = failure
		} else if failure == nil && entry.Renew {
			p.tally.Recopied++
		}
	}
	err := c.copyNodes(ctx, func(visit func(*neo4jdb.Node) error) error {
		return p.source.Nodes(ctx, slices.Sorted(maps.Keys(ids[false])), neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
			asCopied(node.ID, &node.Time)
			return visit(node)
		})
	}, tell)
	if err != nil {
		return nil, err
	}
	return failures, c.copyLinks(ctx, func(visit func(*neo4jdb.Relationship) error) error {
		return p.source.Relationships(ctx, slices.Sorted(maps.Keys(ids[true])), neo4jdb.WithProperties|neo4jdb.WithEndTimes, func(link *neo4jdb.Relationship) error {
			asCopied(link.Start.ID, &link.Start.Time)
			asCopied(link.End.ID, &link.End.Time)
			return visit(link)
		})
	}, tell)
}
