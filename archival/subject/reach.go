package subject

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// Reach returns, sorted, the subjects and every node that the paths reach, in all years and without neighbours. That
// includes what the application has unlinked from them, unless it has passed to someone else.
// A subject that the archive no longer has gives nothing, and so does a type that it lacks.
func Reach(ctx context.Context, archive archival.Archive, selection Selection) ([]format.Entity, error) {
	watch, err := Open(ctx, archive)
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
	w := walker{archive: archive, timeline: timeline, reachesUnlinked: true}
	trails, err := w.walk(ctx, selection)
	if err != nil {
		return nil, watch.After(ctx, err)
	}
	nodes := maps.Keys(trails.Within(AllYears).Nodes)
	return slices.SortedFunc(nodes, format.Entity.Compare), watch.After(ctx, nil)
}
