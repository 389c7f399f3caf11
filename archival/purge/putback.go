package purge

import (
	"context"
	"log/slog"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// putBack makes hidden nodes that a late writer has changed live again, with their groups and relationships. The end of
// the stage then treats them like any edited node.
func (p *Purger) putBack(ctx context.Context, changed []int64) error {
	if len(changed) == 0 {
		return nil
	}
	if err := p.archive.Refresh(ctx); err != nil {
		return err
	}
	groups, err := p.loadHiddenGroups(ctx, changed)
	if err != nil {
		return err
	}
	free, keyTaken, err := p.sortByFreeKey(ctx, groups)
	if err != nil {
		return err
	}
	if err := p.putBackGroups(ctx, free); err != nil {
		return err
	}
	if err := p.copyLateWrites(ctx, slices.Concat(free...)); err != nil {
		return err
	}
	return p.archiveInstead(ctx, slices.Concat(keyTaken...))
}

// copyLateWrites stores what late writers have changed in nodes that went back. Only now is it certain that each is the
// same node, however little of it is left to tell by.
func (p *Purger) copyLateWrites(ctx context.Context, nodes []*hiddenNode) error {
	request := copier.Recopy{Elements: map[neo4jdb.Element]bool{}, NeverDeleted: true}
	for _, node := range nodes {
		if node.hasChanged() {
			request.Elements[neo4jdb.NodeElement(node.ID)] = true
		}
	}
	err := neo4jdb.Retry(ctx, func() error {
		_, err := p.Copier.Recopy(ctx, request) // The next copy names one that cannot be archived.
		return err
	})
	if err != nil {
		return err
	}
	return p.archive.Refresh(ctx)
}

// putBackGroups halves what Neo4j refuses, until the group at fault stands alone.
func (p *Purger) putBackGroups(ctx context.Context, groups []hiddenGroup) error {
	// An earlier try may have brought some of them back, as neighbours.
	groups = slices.DeleteFunc(slices.Clone(groups), func(g hiddenGroup) bool { return !p.hidden.hasAnyOf(g) })
	if len(groups) == 0 {
		return nil
	}
	err := p.revealAndReattach(ctx, slices.Concat(groups...), withHiddenNeighbours)
	if !neo4jdb.Failed(err, neo4jdb.Refused, neo4jdb.TooBig) {
		return err
	}
	if half := len(groups) / 2; half > 0 {
		if err := p.putBackGroups(ctx, groups[:half]); err != nil {
			return err
		}
		return p.putBackGroups(ctx, groups[half:])
	}

	// The fault may be a neighbour's, so the group is tried once more without any.
	alone := groups[0]
	if !p.hidden.hasAnyOf(alone) {
		return err
	}
	err = p.revealAndReattach(ctx, alone, withoutHiddenNeighbours)
	if neo4jdb.ViolatesConstraint(err) && p.hidden.hasAnyOf(alone) {
		return p.archiveInstead(ctx, alone)
	}
	return err
}

// A purgedRelationship is on its way back. Its Connection has the present ids of its ends, once those are found.
type purgedRelationship struct {
	version  archival.Version
	indexKey format.IndexKey
	purgedBy format.RunID
	neo4jdb.Connection
}

// commitPutBack reveals hidden nodes and creates purged relationships, in one transaction.
func (p *Purger) commitPutBack(ctx context.Context, nodes []*hiddenNode, relationships []purgedRelationship) error {
	if len(nodes)+len(relationships) == 0 {
		return nil
	}
	var ids []int64
	var labelled []neo4jdb.NodeLabels
	for _, node := range nodes {
		ids = append(ids, node.ID)
		labelled = append(labelled, neo4jdb.NodeLabels{ID: node.ID, Labels: node.Note.Labels})
	}
	var connections []neo4jdb.Connection
	for _, relationship := range relationships {
		connections = append(connections, relationship.Connection)
	}
	batch, relationshipPlacement := putBackBatchOf(p.state().Report.Run, nodes, relationships)

	work := func(tx *neo4jdb.Transaction) (nothingSkipped neo4jdb.Skipped, err error) {
		if err := tx.Lock(ctx, ids, nil, nil); err != nil {
			return nothingSkipped, err
		}
		if err := tx.Reveal(ctx, labelled); err != nil {
			return nothingSkipped, err
		}
		newIDs, err := tx.CreateRelationships(ctx, connections)
		if err != nil {
			return nothingSkipped, err
		}
		// The new ids are saved in the open batch before they are committed, so that whoever settles it has them.
		return nothingSkipped, p.Session.SaveNow(func(*runs.Control) { relationshipPlacement.IDs = newIDs })
	}
	err := neo4jdb.RetryUnreachable(ctx, func() error {
		return p.commitBatch(ctx, &runs.OpenBatch{PutBack: batch}, work)
	})
	if err != nil {
		return err
	}
	p.hidden.forget(ids)
	for _, id := range batch.Revisit {
		p.timesPutBack[id]++
	}
	slog.Info("put back into the source", "nodes", len(nodes), "relationships", len(relationships))
	return nil
}

// putBackBatchOf also returns the batch's placement of the relationships, whose ids are not known yet.
func putBackBatchOf(
	run format.RunID, nodes []*hiddenNode, relationships []purgedRelationship,
) (*runs.PutBackBatch, *runs.Placement) {
	nodePlacement := &runs.Placement{Kind: format.KindNode}
	relationshipPlacement := &runs.Placement{Kind: format.KindRelationship}
	batch := &runs.PutBackBatch{
		Placements: []*runs.Placement{nodePlacement, relationshipPlacement},
		Tally:      runs.NewTally(),
		Detached:   map[int64]format.RunID{},
	}
	takeBackDeletion := func(key format.IndexKey, purgedBy format.RunID) {
		if purgedBy == run {
			batch.Tally.Count(key, runs.Counts{Seen: -1, Deleted: -1, PutBack: 1})
		} else { // The report of an earlier run stays as it was filed.
			batch.Tally.PutBackOfEarlier++
		}
	}
	for _, node := range nodes {
		if node.ownerOrSelf() == node.ID {
			batch.Revisit = append(batch.Revisit, node.ID)
		}
		if node.receipt == nil {
			const detail = "the archive has no receipt for it, so it went back without its relationships"
			batch.Tally.CountNotPutBack(runs.ProblemWith(node.countedUnder(), node.ID, runs.Unattached, detail))
			continue
		}
		nodePlacement.Refs = append(nodePlacement.Refs, node.ref)
		nodePlacement.IDs = append(nodePlacement.IDs, node.ID)
		batch.Detached[node.ID] = node.receipt.Run
		takeBackDeletion(node.countedUnder(), node.receipt.Run)
	}
	for _, relationship := range relationships {
		key := format.RelationshipKey(relationship.Type, relationship.Start, relationship.End)
		relationshipPlacement.Refs = append(relationshipPlacement.Refs, relationship.version.Ref())
		relationshipPlacement.Keys = append(relationshipPlacement.Keys, key.Hash)
		takeBackDeletion(relationship.indexKey, relationship.purgedBy)
	}
	return batch, relationshipPlacement
}
