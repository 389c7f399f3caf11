package archival

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// transactPatiently waits for a server that is away.
func (p *purger) transactPatiently(ctx context.Context, units []*unit) (changed []*unit, failure error) {
	err := neo4jdb.Retry(ctx, func() error {
		if changed, failure = p.transact(ctx, units); neo4jdb.Failed(failure, neo4jdb.Unreachable) {
			return failure
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return changed, failure
}

// transact runs one transaction, between the opening and the settling of its receipt. It returns the units that it
// left, although it did not fail.
func (p *purger) transact(ctx context.Context, units []*unit) ([]*unit, error) {
	for _, u := range units {
		u.faults = nil
		u.attached = slices.DeleteFunc(slices.Clone(u.attached), func(l *provenLink) bool { return p.gone[l.ID] || p.going[l.ID] })
	}
	open := receiptFor(units)
	p.copier.pace(open.size())
	var name string
	if err := p.lease.Commit(func(c *Control) { name = c.Run.open(open) }); err != nil {
		return nil, err
	}
	p.trace(stepLock)
	deleted, failure := p.deleteUnderLock(ctx, name, units)
	var err error
	if errors.Is(failure, neo4jdb.ErrUnknownOutcome) {
		slog.Warn("a commit was not answered; looking at the source for its outcome", "error", failure)
		if deleted, err = p.settleOpen(ctx, p.lease); len(deleted) > 0 {
			failure = nil
		}
	} else {
		err = settle(ctx, p.lease, open.narrowed(deleted))
	}
	if err != nil {
		// Not wrapped, or the batch would be tried again, and its new receipt would replace the one that is still open.
		return nil, cmp.Or(context.Cause(ctx), errors.New("a batch is not settled, which the same command does: "+err.Error()))
	}
	if failure != nil {
		return nil, failure
	}
	p.refused = 0
	if len(units) >= p.size {
		p.size = min(p.size+p.size/8+1, p.fullSize())
	}
	for e := range deleted {
		if e.link {
			p.going[e.id] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.wentWith(deleted) }), nil
}

func (u *unit) wentWith(deleted map[element]bool) bool {
	if u.strip {
		return len(u.faults) == 0 && slices.ContainsFunc(u.attached, func(l *provenLink) bool { return deleted[element{true, l.ID}] })
	}
	return deleted[element{u.node == nil, u.id()}]
}

// deleteUnderLock locks the units, reads them again, and deletes those that equal their documents. It never calls the
// archive, so no writer waits for it.
func (p *purger) deleteUnderLock(ctx context.Context, name string, units []*unit) (map[element]bool, error) {
	tx, err := p.source.BeginPurge(ctx, name)
	if err != nil {
		return nil, err
	}
	defer tx.Close(ctx)
	view, err := p.lockAndRead(ctx, tx, units)
	if err != nil {
		return nil, err
	}
	deleted := map[element]bool{}
	var nodes, links []int64
	for _, u := range units {
		if !view.admits(u) {
			continue
		}
		for _, node := range u.doomed() {
			nodes, deleted[element{id: node.ID}] = append(nodes, node.ID), true
		}
		for _, link := range u.attached {
			if _, exists := view.links[link.ID]; exists && !deleted[element{true, link.ID}] {
				links, deleted[element{true, link.ID}] = append(links, link.ID), true
			}
		}
	}
	if len(deleted) == 0 {
		return nil, nil
	}
	p.trace(stepDelete)
	if err := tx.Delete(ctx, nodes, links); err != nil {
		return nil, err
	}
	if err := tx.Commit(ctx, p.lease.Check); err != nil {
		return nil, err
	}
	return deleted, nil
}

func (p *purger) lockAndRead(ctx context.Context, tx *neo4jdb.Purge, units []*unit) (*lockedView, error) {
	nodes, links := map[int64]*provenNode{}, map[int64]*provenLink{}
	var nodeIDs, linkIDs []int64
	var unique []string
	for _, u := range units {
		for _, node := range u.members {
			nodes[node.ID], nodeIDs = node, append(nodeIDs, node.ID)
			for _, label := range node.Labels {
				if slices.Contains(p.unique, label) && !slices.Contains(unique, label) {
					unique = append(unique, label)
				}
			}
		}
		for _, link := range u.attached {
			if links[link.ID] == nil {
				links[link.ID], linkIDs = link, append(linkIDs, link.ID)
			}
		}
	}
	slices.Sort(unique)
	if err := tx.Lock(ctx, nodeIDs, linkIDs, unique); err != nil {
		return nil, err
	}
	view := &lockedView{make(map[int64]lockedNode, len(nodes)), make(map[int64]lockedLink, len(links))}
	err := tx.Nodes(ctx, nodeIDs, neo4jdb.WithProperties|neo4jdb.WithDegree, func(node *neo4jdb.Node) error {
		content, err := node.Content()
		view.nodes[node.ID] = lockedNode{node.Clock, node.Degree, err == nil && content.Digest() == nodes[node.ID].document.Digest}
		return nil
	})
	if err != nil {
		return nil, err
	}
	detail := neo4jdb.WithProperties
	if !p.Settings.CutLinks {
		detail |= neo4jdb.WithEndClocks
	}
	return view, tx.Relationships(ctx, linkIDs, detail, func(link *neo4jdb.Relationship) error {
		seen := links[link.ID]
		content, err := link.Content()
		same := err == nil && link.Start.ID == seen.Start.ID && link.End.ID == seen.End.ID &&
			content.DigestBetween(seen.document.Start.Entity, seen.document.End.Entity) == seen.document.Digest
		view.links[link.ID] = lockedLink{link.Start.ID, link.End.ID, link.Clock.Standing, same, !p.Settings.CutLinks && link.Anchors()}
		return nil
	})
}

// A lockedView is what a transaction read under its locks.
type lockedView struct {
	nodes map[int64]lockedNode
	links map[int64]lockedLink
}

type lockedNode struct {
	clock  neo4jdb.Clock
	degree int64
	proven bool // its content is that of its document
}

type lockedLink struct {
	start, end    int64
	own           neo4jdb.Standing
	proven, keeps bool
}

// admits reports whether a unit is, under the lock, still due and just as the archive has it. Otherwise it records
// the faults that it can name.
func (v *lockedView) admits(u *unit) bool {
	sound, ends := true, make(map[int64]int64, len(u.members))
	for _, link := range u.attached {
		now, exists := v.links[link.ID]
		if exists && !now.proven {
			u.faults = append(u.faults, element{true, link.ID})
		}
		if exists {
			ends[now.start]++
			ends[now.end]++
		}
		if u.node == nil {
			sound = now.own == neo4jdb.Due
		} else {
			sound = sound && !now.keeps
		}
	}
	for i, node := range u.members {
		now, exists := v.nodes[node.ID]
		if exists && !now.proven {
			u.faults = append(u.faults, element{id: node.ID})
		}
		inPlace := now.clock.Dependent == (i > 0) && (i == 0 || now.clock.Owner == u.node.ID)
		bare := now.degree == ends[node.ID] || (u.strip && i == 0)
		sound = sound && now.clock.Standing == neo4jdb.Due && inPlace && bare
	}
	return sound && len(u.faults) == 0
}
