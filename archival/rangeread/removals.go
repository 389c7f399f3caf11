package rangeread

import (
	"context"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
)

// removalWarnings says what erasures and expiries have taken from the range.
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

	if lacks := s.describeErased(); lacks != "" && !s.query.HasSubjects() {
		warnings = append(warnings, "an erasure has removed "+lacks+"; `coldgraph status` lists erasures")
	}
	if removal.Changing {
		warnings = append(warnings,
			"an erasure or an expiry is unfinished, so the range may have a part of what it removes")
	}
	return warnings, nil
}

// describeErased says what the range may have lost to erasures. It is empty if that is nothing.
func (s *scope) describeErased() string {
	var timed, timeless int64
	for _, report := range s.reports {
		timed += s.selection.CountMonths(report.Removed.ErasedMonths, time.UTC)
		if report.Run <= s.moment.Run {
			timeless += report.Removed.ErasedTimeless
		}
	}
	switch {
	case timed > 0:
		return "data of the range's months"
	case timeless > 0 && s.query.Context != Linked:
		return "context that the range may have shown"
	}
	return ""
}
