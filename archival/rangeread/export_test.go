package rangeread

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
)

// EstimateBySampling samples the relationships of any range, as Estimate does those of a large one. It names at most so
// many nodes, and draws twice as many candidates.
func EstimateBySampling(ctx context.Context, archive archival.Archive, query Query, nodes int64) (Counts, error) {
	limited := effort{allNodesUpTo: usualEffort.allNodesUpTo, namedUpTo: nodes, candidates: 2 * nodes}
	return estimateWith(ctx, archive, query, limited)
}
