package elastic

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// CountReplaced counts the nodes with a label that ended as replaced, and that a range holds as due or as context.
// endedIn are the runs that gave such endings.
func (a *Archive) CountReplaced(
	ctx context.Context, r archival.Range, moment archival.ContextMoment, label string, endedIn []format.RunID,
) (int64, error) {
	withLabel := terms(fieldLabels, label)
	if label == "" {
		withLabel = not(has(fieldLabels))
	}
	filters := a.filtersOf(r)
	held := or(filters.selectedNodes(), rememberedAt(moment))

	// After the moment, a replacement matters only if a due relationship has followed it to the new node.
	followed := and(filters.ofTypes(), has(fieldWasDue), writtenBy(endedIn...), writtenSince(moment.Run+1),
		or(filters.inRange(fieldEndTimes), filters.inRange(fieldTime)))
	count, err := a.count(ctx, format.KindRelationship, followed)
	if err != nil {
		return 0, err
	}
	if count > 0 {
		held = or(held, seenAt(moment))
	}
	return a.count(ctx, format.KindNode, and(endedBy(format.Replaced), withLabel, held))
}
