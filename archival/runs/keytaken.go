package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// While a node is hidden, a MERGE creates another with its key. If a late writer has also changed the hidden one, that
// cannot go back. Its changed version is archived, and purged in place of the first.

// sortByKey parts the families that can go back from those in which a live node has taken a member's key.
func (p *purger) sortByKey(ctx context.Context, families []family) (free, clashing []family, err error) {
	taken := map[int64]bool{}
	for _, key := range slices.Concat(p.constraints, Keys(p.Settings.Keys, nil)) {
		if err := p.findTaken(ctx, key, slices.Concat(families...), taken); err != nil {
			return nil, nil, err
		}
	}
	for _, nodes := range families {
		// A node that the archive lacks must go back in any case.
		provable := !slices.ContainsFunc(nodes, func(node *hiddenNode) bool { return node.version.Kind == 0 })
		if provable && slices.ContainsFunc(nodes, func(node *hiddenNode) bool { return taken[node.ID] }) {
			clashing = append(clashing, nodes)
		} else {
			free = append(free, nodes)
		}
	}
	return free, clashing, nil
}

// findTaken adds to taken the hidden nodes whose value of this key a live node has.
func (p *purger) findTaken(ctx context.Context, definition *format.KeyDefinition, nodes []*hiddenNode, taken map[int64]bool) error {
	var keyed []*hiddenNode
	var wanted []format.Node
	for _, node := range nodes {
		if revealed := node.Revealed(); definition.Covers(revealed.Labels) && !definition.Key(revealed.Properties).IsZero() {
			keyed = append(keyed, node)
			wanted = append(wanted, revealed)
		}
	}
	holders, err := p.Source.NodesWithKey(ctx, definition, wanted)
	for i, live := range holders {
		node := keyed[i]
		switch {
		case len(live) == 0 || taken[node.ID]:
		case slices.Contains(p.constraints, definition):
			taken[node.ID] = true
		case len(live) == 1:
			if taken[node.ID], err = p.wasUnique(ctx, definition.Key(wanted[i].Properties), node, live); err != nil {
				return err
			}
		}
	}
	return err
}

// wasUnique reports whether a configured key told a node from all others before it was hidden. A uuid, for one,
// is often shared by all readings of a device.
func (p *purger) wasUnique(ctx context.Context, key format.Key, node *hiddenNode, live map[int64]format.Node) (bool, error) {
	stamps, err := p.Archive.Headers(ctx, format.KindDueNode, elastic.Terms(elastic.Key, key.Hash.Term()))
	return !slices.ContainsFunc(stamps, func(other format.Header) bool {
		_, isLive := live[other.Source.ID]
		beside := other.Run == node.version.Run || (isLive && other.Run < node.version.Run)
		return other.Entity != node.version.Entity && beside
	}), err
}

// asNode describes a hidden node, as it was just read, as the due node that it was.
func (n *hiddenNode) asNode(now *neo4jdb.HiddenNode) *neo4jdb.Node {
	now.Note.Labels = n.Note.Labels
	clock := neo4jdb.EntityTime{State: neo4jdb.Due, At: n.version.Time}
	return &neo4jdb.Node{ID: n.ID, Time: clock, Label: n.shelf.Name, Degree: now.Degree, Node: now.Revealed()}
}

// archiveChanged stores those of the hidden nodes that have changed, with the relationships that they have gained, and
// takes each through the first step again.
func (p *purger) archiveChanged(ctx context.Context, nodes []*hiddenNode) error {
	for _, node := range nodes {
		if !node.changed() {
			continue
		}
		if node.version.Kind == 0 {
			return neo4jdb.Contention(fmt.Sprintf("the archive lacks the hidden node %d, and a constraint keeps it from going back", node.ID))
		}
		if err := p.copyHidden(ctx, node); err != nil {
			return err
		}
		if err := p.hideAgain(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (p *purger) copyHidden(ctx context.Context, hidden *hiddenNode) error {
	node, c := hidden.asNode(hidden.HiddenNode), p.recopier()
	draft, err := draftNode(c.store, c.keys, node)
	if err != nil {
		return neo4jdb.Contention(fmt.Sprintf("the hidden node %d cannot be archived: %v", node.ID, err))
	}
	newest, purged, err := p.newestStamps(ctx, format.KindDueNode, []format.Entity{hidden.version.Entity})
	if err != nil {
		return err
	}
	if last := newest[hidden.version.Entity]; last.Digest != draft.Digest || purged[last.Ref()] != 0 {
		draft.Supersede(last, c.writer.Run)
		batch := &Batch{}
		batch.Add(draft, node.Label, node.Properties)
		if err := c.writer.create(ctx, batch, batch.Items); err != nil {
			return err
		}
	}
	if err := neo4jdb.Retry(ctx, func() error { return p.copyLateLinks(ctx, c, hidden) }); err != nil {
		return err
	}
	return p.Archive.Refresh(ctx)
}

// copyLateLinks archives the relationships of a hidden node. The copier cannot read a hidden end, so it is told of each.
func (p *purger) copyLateLinks(ctx context.Context, c *copier, hidden *hiddenNode) error {
	var links []*neo4jdb.Relationship
	var endIDs []int64
	err := p.source.AllRelationshipsOf(ctx, hidden.ID, neo4jdb.WithProperties|neo4jdb.WithEndTimes, func(link *neo4jdb.Relationship) error {
		links = append(links, link)
		endIDs = append(endIDs, link.Start.ID, link.End.ID)
		return nil
	})
	if err != nil {
		return err
	}
	ends, err := p.loadHidden(ctx, endIDs)
	if err != nil {
		return err
	}
	clocks := map[int64]neo4jdb.EntityTime{}
	hidden.hiddenEnds = nil
	for id, end := range ends {
		if end.version.Kind != 0 {
			node := end.asNode(end.HiddenNode)
			clocks[id] = node.Time
			hidden.hiddenEnds = append(hidden.hiddenEnds, node)
			c.ends.remember([]*Item{{Draft: &format.Draft{Document: end.version.Document}}})
		}
	}
	return c.copyLinks(ctx, func(visit func(*neo4jdb.Relationship) error) error {
		for _, link := range links {
			link.Start.Time = cmp.Or(clocks[link.Start.ID], link.Start.Time)
			link.End.Time = cmp.Or(clocks[link.End.ID], link.End.Time)
			if err := visit(link); err != nil {
				return err
			}
		}
		return nil
	}, func(format.IndexKey, int64, *Item, error) {}) // the proof notices what could not be written
}

func (p *purger) hideAgain(ctx context.Context, hidden *hiddenNode) error {
	node := hidden.asNode(hidden.HiddenNode)
	proof, err := p.prove(ctx, []*target{{node: node, hidden: hidden}})
	if err != nil {
		return err
	}
	var deleted map[element]bool
	if len(proof.proven) > 0 {
		open := batchOf(proof.proven)
		open.Relisted = hidden.receipt.Run == p.state().Report.Run
		open.KeyTaken = &Problem{Reason: KeyTaken, Kind: format.KindDueNode, Name: node.Label, ID: node.ID}
		deleted, err = p.hideBatch(ctx, open, proof.proven)
	}
	if err == nil && len(deleted) == 0 {
		return neo4jdb.Contention(fmt.Sprintf("the hidden node %d has changed again, or its copy did not come back whole", node.ID))
	}
	return err
}
