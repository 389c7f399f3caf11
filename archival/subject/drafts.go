package subject

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

// A timeless node, such as the draft of an order, may get a time and fall due. It then belongs to whoever had it when
// it was archived as due, and not to all who had the draft.

// findDueSince returns the far ends that a step's relationships led to in the context, and that have fallen due without
// them. It leaves out one that nobody has, if the walk is to reach such nodes.
func (w *walker) findDueSince(ctx context.Context, links []*Link, step config.Hop) (map[format.Entity]bool, error) {
	var farEnds []format.Entity
	for _, link := range links {
		spans := link.contextSpans()
		hasLeftTheContext := len(spans) > 0 && spans[len(spans)-1].Last != Always.Last
		if hasLeftTheContext && !link.IsDue() {
			_, far := link.ends(step)
			farEnds = append(farEnds, far)
		}
	}
	headers, err := ReadHeaders(ctx, w.archive, farEnds)
	if err != nil {
		return nil, err
	}
	farEnds = slices.DeleteFunc(farEnds, func(far format.Entity) bool {
		due := format.NewestDue(headers[far])
		return due.IsZero() || due.Ending.Cause == format.Withdrawn
	})
	unlinked, err := w.findUnlinked(ctx, farEnds, step)

	dueSince := map[format.Entity]bool{}
	for _, far := range farEnds {
		dueSince[far] = !unlinked[far]
	}
	return dueSince, err
}
