package rangeread

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
)

// EstimateBySampling treats a range of any size as Estimate does a large one: it names no node, and draws at most so
// many candidates.
func EstimateBySampling(ctx context.Context, archive archival.Archive, query Query, candidates int64) (Counts, error) {
	return estimateWith(ctx, archive, query, effort{candidates: candidates})
}
