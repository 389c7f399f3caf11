package subject

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// Reach returns, sorted, the subjects and every node that the paths reach, in all years and without neighbours. A
// subject that the archive no longer has gives nothing, and so does a type that it lacks.
func Reach(ctx context.Context, archive archival.Archive, selection Selection) ([]format.Entity, error) {
	upgrade, err := Open(ctx, archive)
	if err != nil {
		return nil, err
	}
	timeline, err := readTimeline(ctx, archive)
	if err != nil {
		return nil, err
	}
	present, err := ReadHeaders(ctx, archive, selection.Subjects)
	if err != nil {
		return nil, err
	}
	selection.Subjects = slices.Collect(maps.Keys(present))
	trails, err := Walk(ctx, archive, timeline, selection)
	if err != nil {
		return nil, upgrade.After(ctx, err)
	}
	nodes := maps.Keys(trails.Within(AllYears).Nodes)
	return slices.SortedFunc(nodes, format.Entity.Compare), upgrade.After(ctx, nil)
}
