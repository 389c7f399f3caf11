package rangeread

import (
	"context"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
)

// removalWarnings says what erasures and expiries have taken from the range's own data.
func (s *scope) removalWarnings(ctx context.Context, zone *time.Location) (warnings []string, err error) {
	control, err := runs.LoadControl(ctx, s.archive)
	if err != nil {
		return nil, err
	}
	removal := control.Removal
	if expired := removal.ExpiredBefore; !expired.IsZero() && (s.selection.All || s.selection.From.Before(expired)) {
		warnings = append(warnings, fmt.Sprintf("what is dated before %s has expired, "+
			"so the range has of that time only what a legal hold or newer data has kept",
			when.Describe(expired, zone)))
	}

	var erased int64
	for _, report := range s.reports {
		erased += s.selection.CountMonths(report.Removed.ErasedMonths, time.UTC)
	}
	if erased > 0 && !s.query.HasSubjects() {
		warnings = append(warnings,
			"an erasure has removed data of the range's months; `coldgraph status` lists erasures")
	}
	if removal.Changing {
		warnings = append(warnings,
			"an erasure or an expiry is unfinished, so the range may have a part of what it removes")
	}
	return warnings, nil
}
