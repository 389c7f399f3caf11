package runs

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
)

// LatestWithContext returns the report of the latest run that stored the whole context, or nil.
func LatestWithContext(ctx context.Context, state archival.State) (*Report, error) {
	const few = 10 // It is usually among the newest.
	reports, err := Runs(ctx, state, few)
	hasContext := func(report Report) bool { return report.WholeContext }
	if err == nil && len(reports) == few && !slices.ContainsFunc(reports, hasContext) {
		reports, _, err = AllRuns(ctx, state)
		slices.Reverse(reports)
	}
	if i := slices.IndexFunc(reports, hasContext); err == nil && i >= 0 {
		return &reports[i], nil
	}
	return nil, err
}
