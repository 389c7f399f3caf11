package purge

import (
	"context"
	"errors"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// This file is the first step: one transaction that deletes relationships and hides nodes.

// elementSet is a set of nodes and relationships of the source.
type elementSet map[neo4jdb.Element]bool

// errAllChanged rolls back a transaction in which no group was as the archive has it.
var errAllChanged = errors.New("nothing is left to commit")

// hideGroups takes groups through the first step, in one transaction. It returns the groups that it left in the source,
// because they had changed since their proof.
func (p *Purger) hideGroups(ctx context.Context, groups []*group) (changed []*group, err error) {
	for _, g := range groups {
		g.mismatches = nil
		// A relationship between two groups has gone with the first of them.
		g.relationships = slices.DeleteFunc(slices.Clone(g.relationships), func(r *relationshipEvidence) bool {
			return p.deleted.has(r.ID)
		})
	}
	open := openBatchOf(groups)
	p.Throttle.Wait(int(open.Size().Total()))
	deleted, err := p.hideBatch(ctx, open, groups)
	if err != nil {
		return nil, err
	}

	p.refusedInARow = 0
	if len(groups) >= p.batchSize {
		grown := p.batchSize + p.batchSize/8 + 1
		p.batchSize = min(grown, p.fullBatchSize())
	}
	for element := range deleted {
		if element.Relationship {
			p.deleted.add(element.ID)
		}
	}
	for _, g := range groups {
		if !g.wasDeleted(deleted) {
			changed = append(changed, g)
		}
	}
	return changed, nil
}

func (g *group) wasDeleted(deleted elementSet) bool {
	if !g.candidate.partial {
		return deleted[g.candidate.element()]
	}
	return len(g.mismatches) == 0 && slices.ContainsFunc(g.relationships, func(r *relationshipEvidence) bool {
		return deleted[neo4jdb.RelationshipElement(r.ID)]
	})
}

// hideBatch commits the first step, and queues the hidden nodes for the second. It returns all that it deleted or hid.
func (p *Purger) hideBatch(ctx context.Context, open *runs.OpenBatch, groups []*group) (deleted elementSet, err error) {
	err = p.commitBatch(ctx, open, func(tx *neo4jdb.Transaction) (skipped neo4jdb.Skipped, err error) {
		deleted, err = p.hideUnderLock(ctx, tx, groups)
		return skippedOf(open, deleted), err
	})
	if err != nil {
		return nil, ignore(err, errAllChanged)
	}
	digests := map[int64]format.Digest{}
	for _, g := range groups {
		for _, node := range g.nodesToHide() {
			if deleted[neo4jdb.NodeElement(node.ID)] {
				digests[node.ID] = node.document.Digest
			}
		}
	}
	p.enqueue(&hiddenBatch{position: p.state().Position(), digests: digests, denseNode: open.DenseNode})
	p.Hooks.reach(AfterHiding)
	return deleted, nil
}

// hideUnderLock locks the groups and reads them again. Of those that equal their documents, it deletes the
// relationships and hides the nodes. It never calls the archive, so no writer waits for that.
func (p *Purger) hideUnderLock(ctx context.Context, tx *neo4jdb.Transaction, groups []*group) (elementSet, error) {
	view, err := p.lockAndRead(ctx, tx, groups)
	if err != nil {
		return nil, err
	}
	deleted := elementSet{}
	var nodes []neo4jdb.NodeLabels
	var relationships, ends []int64
	for _, g := range groups {
		g.mismatches = view.mismatchesOf(g)
		if len(g.mismatches) > 0 || !view.isStillDeletable(g) {
			continue
		}
		for _, node := range g.nodesToHide() {
			deleted[neo4jdb.NodeElement(node.ID)] = true
			nodes = append(nodes, neo4jdb.NodeLabels{ID: node.ID, Labels: view.nodes[node.ID].labels})
		}
		for _, relationship := range g.relationships {
			element := neo4jdb.RelationshipElement(relationship.ID)
			if _, exists := view.relationships[relationship.ID]; !exists || deleted[element] {
				continue
			}
			deleted[element] = true
			relationships = append(relationships, relationship.ID)
			ends = append(ends, relationship.Start.ID, relationship.End.ID)
		}
	}
	if len(deleted) == 0 {
		return nil, errAllChanged
	}
	slices.Sort(ends)
	neighbours := slices.DeleteFunc(slices.Compact(ends), func(id int64) bool {
		return deleted[neo4jdb.NodeElement(id)]
	})

	p.Hooks.reach(BeforeDelete)
	if err := tx.DeleteRelationships(ctx, relationships, neighbours); err != nil {
		return nil, err
	}
	return deleted, tx.Hide(ctx, p.archive.Names(), p.state().Position().String(), nodes)
}
