package subject

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Reach returns, sorted, the subjects and every node that the paths reach, in all years and without neighbours. That
// includes what the application has unlinked from them, unless it has passed to someone else. A subject that the
// archive no longer has gives nothing, and so does a type that it lacks.
func Reach(ctx context.Context, archive archival.Archive, selection Selection) ([]format.Entity, error) {
	trails, err := walkToReach(ctx, archive, selection)
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Keys(trails.Within(AllYears).Nodes), format.Entity.Compare), nil
}

// checkPaths refuses a step that seems to point the wrong way, and warns of any other that reaches nothing. Once a
// subject is erased, no corrected path can lead from it to the rest of its data.
func checkPaths(ctx context.Context, archive archival.Archive, selection Selection) (warnings []string, err error) {
	trails, err := walkToReach(ctx, archive, selection)
	if err != nil {
		return nil, err
	}
	if len(trails.reversed) > 0 {
		cause := fmt.Sprintf("the path %q reaches nothing with its last step, and would in the other direction",
			trails.reversed[0])
		return nil, usererror.Invalid(FieldAlong, cause, "turn that arrow round, or leave the step out")
	}
	return trails.Warnings(), nil
}

func walkToReach(ctx context.Context, archive archival.Archive, selection Selection) (*Trails, error) {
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
	return trails, watch.After(ctx, err)
}
