package runs

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// transact takes units through the first step, in one transaction. It returns the units that it left, although it did
// not fail.
func (p *purger) transact(ctx context.Context, units []*unit) ([]*unit, error) {
	for _, u := range units {
		u.faults = nil
		u.attached = slices.DeleteFunc(slices.Clone(u.attached), func(l *provenLink) bool { return p.gone[l.ID] || p.going[l.ID] })
	}
	open := batchOf(units)
	p.copier.pace(int(open.size().Total()))
	deleted, err := p.hideBatch(ctx, open, units)
	if err != nil {
		return nil, err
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

// hideBatch runs the first step, and queues the nodes that it has hidden for the second. It returns all that went.
func (p *purger) hideBatch(ctx context.Context, open *openBatch, units []*unit) (deleted map[element]bool, err error) {
	err = p.runBatch(ctx, open, func(tx *neo4jdb.Transaction) (skipped neo4jdb.Skipped, err error) {
		deleted, err = p.hideUnderLock(ctx, tx, units)
		return open.skipped(deleted), err
	})
	if err != nil {
		return nil, ignore(err, errUnchanged)
	}
	digests := map[int64]format.Digest{}
	for _, u := range units {
		for _, node := range u.doomed() {
			if deleted[element{id: node.ID}] {
				digests[node.ID] = node.document.Digest
			}
		}
	}
	p.enqueue(&hiddenBatch{position: p.state().position(), digests: digests, hub: open.Hub})
	p.trace(stepHidden)
	return deleted, nil
}

func (u *unit) wentWith(deleted map[element]bool) bool {
	if u.strip {
		return len(u.faults) == 0 && slices.ContainsFunc(u.attached, func(l *provenLink) bool { return deleted[element{true, l.ID}] })
	}
	return deleted[element{u.node == nil, u.id()}]
}

// hideUnderLock locks the units and reads them again. Of those that equal their documents, it deletes the relationships
// and hides the nodes. It never calls the archive, so no writer waits for that.
func (p *purger) hideUnderLock(ctx context.Context, tx *neo4jdb.Transaction, units []*unit) (map[element]bool, error) {
	view, err := p.lockAndRead(ctx, tx, units)
	if err != nil {
		return nil, err
	}
	deleted := map[element]bool{}
	var nodes []neo4jdb.Labelled
	var links, neighbours []int64
	for _, u := range units {
		if !view.admits(u) {
			continue
		}
		for _, node := range u.doomed() {
			deleted[element{id: node.ID}] = true
			nodes = append(nodes, neo4jdb.Labelled{ID: node.ID, Labels: view.nodes[node.ID].labels})
		}
		for _, link := range u.attached {
			if _, exists := view.links[link.ID]; exists && !deleted[element{true, link.ID}] {
				deleted[element{true, link.ID}] = true
				links = append(links, link.ID)
				neighbours = append(neighbours, link.Start.ID, link.End.ID)
			}
		}
	}
	if len(deleted) == 0 {
		return nil, errUnchanged
	}
	slices.Sort(neighbours)
	neighbours = slices.DeleteFunc(slices.Compact(neighbours), func(id int64) bool { return deleted[element{id: id}] })
	p.trace(stepDelete)
	if err := tx.DeleteRelationships(ctx, links, neighbours); err != nil {
		return nil, err
	}
	return deleted, tx.Hide(ctx, p.Archive.Names(), p.state().position().String(), nodes)
}

func (p *purger) lockAndRead(ctx context.Context, tx *neo4jdb.Transaction, units []*unit) (*lockedView, error) {
	nodes, links := map[int64]*provenNode{}, map[int64]*provenLink{}
	var nodeIDs, linkIDs []int64
	var unique []string
	for _, u := range units {
		for _, node := range u.members {
			nodes[node.ID], nodeIDs = node, append(nodeIDs, node.ID)
			for _, label := range node.Labels {
				if p.isConstrained(label) && !slices.Contains(unique, label) {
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
	see := func(node *neo4jdb.Node) error {
		content, err := node.Content()
		proven := err == nil && content.Digest() == nodes[node.ID].document.Digest
		view.nodes[node.ID] = lockedNode{node.Time, node.Labels, node.Degree, proven}
		return nil
	}
	var err error
	if hidden := units[0].hidden; hidden != nil {
		err = tx.Hidden(ctx, nodeIDs, func(now *neo4jdb.HiddenNode) { _ = see(hidden.asNode(now)) })
	} else {
		err = tx.Nodes(ctx, nodeIDs, neo4jdb.WithProperties|neo4jdb.WithDegree, see)
	}
	if err != nil {
		return nil, err
	}
	detail := neo4jdb.WithProperties
	if !p.Settings.CutLinks {
		detail |= neo4jdb.WithEndTimes
	}
	return view, tx.Relationships(ctx, linkIDs, detail, func(link *neo4jdb.Relationship) error {
		seen := links[link.ID]
		content, err := link.Content()
		same := err == nil && link.Start.ID == seen.Start.ID && link.End.ID == seen.End.ID &&
			content.DigestBetween(seen.document.Start.Entity, seen.document.End.Entity) == seen.document.Digest
		view.links[link.ID] = lockedLink{link.Start.ID, link.End.ID, link.Time.State, same, !p.Settings.CutLinks && link.KeepsDueNodes()}
		return nil
	})
}

func (p *purger) isConstrained(label string) bool {
	return slices.ContainsFunc(p.constraints, func(key *format.KeyDefinition) bool { return key.Label == label })
}

// A lockedView is what a transaction read under its locks.
type lockedView struct {
	nodes map[int64]lockedNode
	links map[int64]lockedLink
}

type lockedNode struct {
	clock  neo4jdb.EntityTime
	labels []string
	degree int64
	proven bool // its content is that of its document
}

type lockedLink struct {
	start, end    int64
	own           neo4jdb.DueState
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
			sound = sound && (!now.keeps || u.hidden != nil)
		}
	}
	for i, node := range u.members {
		now, exists := v.nodes[node.ID]
		if exists && !now.proven {
			u.faults = append(u.faults, element{id: node.ID})
		}
		inPlace := now.clock.Dependent == (i > 0) && (i == 0 || now.clock.Owner == u.node.ID)
		bare := now.degree == ends[node.ID] || (u.strip && i == 0)
		sound = sound && now.clock.State == neo4jdb.Due && inPlace && bare
	}
	return sound && len(u.faults) == 0
}
