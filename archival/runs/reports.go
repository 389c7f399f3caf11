package runs

import (
	"cmp"
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
)

// FiledRuns returns the report of every run that is over, oldest first.
func FiledRuns(ctx context.Context, archive archival.Archive) ([]Report, error) {
	reports, err := archival.All[Report](ctx, archive, reportKind)
	if err != nil {
		return nil, err
	}
	// A run that was killed just after it filed its report may go on, and file it again.
	current, err := unfinished(ctx, archive)
	for _, open := range current {
		reports = slices.DeleteFunc(reports, func(r Report) bool { return r.Run == open.Run })
	}
	slices.SortFunc(reports, func(a, b Report) int { return cmp.Compare(a.Run, b.Run) })
	return reports, err
}
