package purge

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/idset"
	"github.com/coldgraph/coldgraph/internal/sets"
)

// A batch cannot know whether a due neighbour will stay, or go with a later batch. So each receipt notes what its
// neighbours have lost, and the end of the run sums that up for those that are left.

// noteNeighbours gives a receipt, which lists what its batch has deleted, the losses of the nodes that it does not
// list.
func noteNeighbours(receipt *format.Receipt, open *runs.OpenBatch, wasSkipped elementSet) {
	deletedNodes := sets.Of(format.IDsOf(receipt.Nodes))
	for _, listed := range open.ByIndex {
		for i, ends := range listed.Ends {
			if wasSkipped[neo4jdb.RelationshipElement(listed.Refs[i].ID)] {
				continue
			}
			for _, end := range ends {
				if !deletedNodes[end] {
					receipt.CountLoss(listed.IndexKey.Name, end)
				}
			}
		}
	}
}

// reportSideEffects puts into the report what the run has done to the nodes that stay.
func (p *Purger) reportSideEffects(ctx context.Context) error {
	report := p.state().Report
	if report.Relationships.Deleted == 0 {
		return nil
	}
	if err := p.archive.Refresh(ctx); err != nil {
		return err
	}
	neighbours, err := p.neighboursLeft(ctx, report.Run)
	if err != nil {
		return err
	}

	var effects runs.SideEffects
	byLabel := idset.Groups[string]{}
	err = p.Selection.EachBatchOfNodes(ctx, neighbours, neo4jdb.WithDegree, func(nodes []*neo4jdb.Node) error {
		for _, node := range nodes {
			byLabel.Add(node.Label, node.ID)
			if node.Degree == 0 {
				effects.CountIsolated(node.Label, 1)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = p.archive.EachReceiptOf(ctx, report.Run, func(receipt *format.Receipt) error {
		for relationshipType, losses := range receipt.Neighbours {
			for id, lost := range losses {
				if label, isLeft := byLabel.NameOf(id); isLeft {
					effects.CountLost(label, relationshipType, lost)
				}
			}
		}
		return nil
	})
	p.Session.ChangeArchiveState(func(state *runs.ArchiveState) { state.Report.SideEffects = effects })
	return err
}

// neighboursLeft returns the nodes that have lost a relationship to a run, and that it has not deleted.
func (p *Purger) neighboursLeft(ctx context.Context, run format.RunID) (*idset.Set, error) {
	var neighbours, deleted idset.Set
	err := p.archive.EachReceiptOf(ctx, run, func(receipt *format.Receipt) error {
		for _, ref := range receipt.Nodes {
			deleted.Add(ref.ID)
		}
		for _, losses := range receipt.Neighbours {
			for id := range losses {
				neighbours.Add(id)
			}
		}
		return nil
	})
	neighbours.RemoveAll(&deleted)
	return &neighbours, err
}
