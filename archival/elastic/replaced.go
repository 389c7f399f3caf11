package elastic

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// CountReplaced counts the nodes with a label that ended as replaced, and that a range holds as due or as context.
func (a *Archive) CountReplaced(
	ctx context.Context, r archival.Range, moment archival.ContextMoment, label string,
) (int64, error) {
	withLabel := terms(fieldLabels, label)
	if label == "" {
		withLabel = not(has(fieldLabels))
	}
	filters := a.filtersOf(r)
	held := or(and(filters.dueInRange(), filters.withLabels()), rememberedAt(moment))
	return a.count(ctx, format.KindNode, and(endedBy(format.Replaced), withLabel, held))
}
