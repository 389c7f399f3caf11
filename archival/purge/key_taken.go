package purge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// While a node is hidden, a MERGE creates another with its key. If a late writer has also changed the hidden one, that
// cannot go back. Its changed version is archived, and purged in place of the first.

// sortByFreeKey parts the groups that can go back from those in which a live node has taken the key of a node.
func (p *Purger) sortByFreeKey(ctx context.Context, groups []hiddenGroup) (free, keyTaken []hiddenGroup, err error) {
	taken := map[int64]bool{}
	configured := rules.Keys(p.Rules.Settings.Keys, nil)
	for _, key := range slices.Concat(p.Constraints, configured) {
		if err := p.findTakenKeys(ctx, key, slices.Concat(groups...), taken); err != nil {
			return nil, nil, err
		}
	}
	for _, g := range groups {
		anyTaken := slices.ContainsFunc(g, func(node *hiddenNode) bool { return taken[node.ID] })
		// A node that the archive lacks must go back in any case.
		anyUnarchived := slices.ContainsFunc(g, func(node *hiddenNode) bool { return node.version.IsZero() })
		if anyTaken && !anyUnarchived {
			keyTaken = append(keyTaken, g)
		} else {
			free = append(free, g)
		}
	}
	return free, keyTaken, nil
}

// findTakenKeys adds to taken the ids of the hidden nodes whose value of this key a live node has.
func (p *Purger) findTakenKeys(
	ctx context.Context, definition *format.KeyDefinition, nodes []*hiddenNode, taken map[int64]bool,
) error {
	var keyed []*hiddenNode
	var revealed []format.Node
	for _, node := range nodes {
		content := node.Revealed()
		if definition.Covers(content.Labels) && !definition.Key(content.Properties).IsZero() {
			keyed = append(keyed, node)
			revealed = append(revealed, content)
		}
	}
	liveWithKey, err := p.Source.NodesWithKey(ctx, definition, revealed)
	if err != nil {
		return err
	}
	isConstraint := slices.Contains(p.Constraints, definition)
	for i, live := range liveWithKey {
		node := keyed[i]
		switch {
		case len(live) == 0 || taken[node.ID]:
		case isConstraint:
			taken[node.ID] = true
		case len(live) == 1:
			taken[node.ID], err = p.wasUnique(ctx, definition.Key(revealed[i].Properties), node, live)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// wasUnique reports whether a configured key told a node from all others before it was hidden. A uuid, for one,
// is often shared by all readings of a device.
func (p *Purger) wasUnique(
	ctx context.Context, key format.Key, node *hiddenNode, live map[int64]format.Node,
) (bool, error) {
	headers, err := p.archive.HeadersWithKeys(ctx, format.KindNode, []format.Hash{key.Hash})
	if err != nil {
		return false, err
	}
	for _, other := range headers {
		_, isLive := live[other.Source.ID]
		existedBeside := other.Run == node.version.Run || (isLive && other.Run < node.version.Run)
		if other.Entity != node.version.Entity && existedBeside {
			return false, nil
		}
	}
	return true, nil
}

// archiveInstead stores those of the hidden nodes that have changed, with the relationships that they have gained, and
// takes each through the first step again.
func (p *Purger) archiveInstead(ctx context.Context, nodes []*hiddenNode) error {
	for _, node := range nodes {
		if !node.hasChanged() {
			continue
		}
		if node.version.IsZero() {
			return tryLater("the archive lacks the hidden node %d, and a constraint keeps it from going back", node.ID)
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

// tryLater returns an error after which a node stays hidden, and is looked at again.
func tryLater(format string, args ...any) error {
	return neo4jdb.Contention(fmt.Sprintf(format, args...))
}

func (p *Purger) copyHidden(ctx context.Context, hidden *hiddenNode) error {
	node := hidden.asDueNode(hidden.HiddenNode)
	draft, err := p.Copier.Drafter.Node(node)
	if err != nil {
		return tryLater("the hidden node %d cannot be archived: %v", node.ID, err)
	}
	entity := hidden.version.Entity
	newest, err := locate.NewestVersions(ctx, p.archive, format.KindNode, []format.Entity{entity})
	if err != nil {
		return err
	}
	last := newest[entity]
	writtenByEarlierTry := last.Digest == draft.Digest && last.PurgedBy == 0
	if !writtenByEarlierTry {
		if err := p.Copier.WriteNextVersion(ctx, node, draft, last.Header); err != nil {
			return err
		}
	}
	if err := neo4jdb.Retry(ctx, func() error { return p.copyLateRelationships(ctx, hidden) }); err != nil {
		return err
	}
	return p.archive.Refresh(ctx)
}

// copyLateRelationships archives the relationships that late writers have given to a hidden node. The proof that
// follows notices one that could not be written.
func (p *Purger) copyLateRelationships(ctx context.Context, hidden *hiddenNode) error {
	var relationships []*neo4jdb.Relationship
	var endIDs []int64
	const detail = neo4jdb.WithProperties | neo4jdb.WithEndTimes
	err := p.Selection.AllRelationshipsOf(ctx, hidden.ID, detail, func(relationship *neo4jdb.Relationship) error {
		relationships = append(relationships, relationship)
		endIDs = append(endIDs, relationship.Start.ID, relationship.End.ID)
		return nil
	})
	if err != nil {
		return err
	}

	// The copier cannot read a hidden end, so it is told the version and the time of each.
	hiddenEnds, err := p.loadHidden(ctx, endIDs)
	if err != nil {
		return err
	}
	var versions []archival.Version
	times := map[int64]neo4jdb.EntityTime{}
	hidden.hiddenEnds = nil
	for id, end := range hiddenEnds {
		if end.version.IsZero() {
			continue
		}
		versions = append(versions, end.version)
		times[id] = end.asDueNode(end.HiddenNode).Time
		hidden.hiddenEnds = append(hidden.hiddenEnds, end)
	}
	for _, relationship := range relationships {
		relationship.Start.Time = cmp.Or(times[relationship.Start.ID], relationship.Start.Time)
		relationship.End.Time = cmp.Or(times[relationship.End.ID], relationship.End.Time)
	}
	return p.Copier.CopyWithEnds(ctx, relationships, versions)
}

// hideAgain proves the changed version of a hidden node, and gives it a receipt in a batch of its own.
func (p *Purger) hideAgain(ctx context.Context, hidden *hiddenNode) error {
	node := hidden.asDueNode(hidden.HiddenNode)
	result, err := p.proveHidden(ctx, &candidate{node: node, hidden: hidden})
	if err != nil {
		return err
	}
	if len(result.proven) > 0 {
		open := openBatchOf(result.proven)
		open.AlreadyCounted = hidden.receipt.Run == p.state().Report.Run
		open.KeyTaken = new(runs.ProblemWith(node.IndexKey(), node.ID, runs.KeyTaken, ""))
		deleted, err := p.hideBatch(ctx, open, result.proven)
		if err != nil || len(deleted) > 0 {
			return err
		}
	}
	return tryLater("the hidden node %d has changed again, or its copy did not come back whole", node.ID)
}

// proveHidden takes another backup if that is all that the proof lacks. A hidden node cannot wait for the next run, as
// a live one does: the application cannot see it, and it cannot go back.
func (p *Purger) proveHidden(ctx context.Context, c *candidate) (*proof, error) {
	result, err := p.prove(ctx, []*candidate{c})
	if err != nil || len(result.kept) == 0 { // Nothing else keeps a hidden node.
		return result, err
	}
	if err := p.Cover.Renew(ctx); archival.IsRefusal(err) {
		return nil, tryLater("the hidden node %d waits for a backup: %v", c.id(), err)
	} else if err != nil {
		return nil, err
	}
	return p.prove(ctx, []*candidate{c})
}
