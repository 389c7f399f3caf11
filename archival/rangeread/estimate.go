package rangeread

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival"
)

// Estimate foresees a range's counts without reading a document. Nodes is exact unless a node's time or labels
// changed between copies. The others are approximate, since only reading tells which neighbours are shared.
func Estimate(ctx context.Context, archive archival.Archive, query Query) (Counts, error) {
	var indices []archival.Index
	if len(query.Types) > 0 {
		var err error
		indices, err = archive.Indices(ctx)
		if err != nil {
			return Counts{}, err
		}
	}
	breakdown, err := archive.BreakDownRange(ctx, query.toRange(indices))
	if err != nil {
		return Counts{}, fmt.Errorf("estimate the range: %w", err)
	}

	// A relationship does not record the labels of its ends, so the selected nodes are taken to have their share.
	share := float64(breakdown.Nodes) / float64(max(1, breakdown.Nodes+breakdown.OtherLabelsNodes))
	attached := int64(float64(breakdown.Attached) * share)
	crossing := int64(float64(breakdown.Crossing) * share)
	inside := attached - crossing

	// A relationship of a selected node brings one neighbour at most, and one with a time of its own brings two.
	mostNeighbours := inside + 2*breakdown.Timed

	counts := Counts{
		Nodes:         breakdown.Nodes,
		ContextNodes:  min(breakdown.ContextNodes, mostNeighbours),
		Relationships: breakdown.Timed + inside,
	}
	if query.Neighbors {
		counts.ContextNodes += crossing
		counts.Relationships += crossing
	} else {
		counts.RelationshipsLeftOut = crossing
	}
	return counts, nil
}
