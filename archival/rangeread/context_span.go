package rangeread

import (
	"context"
	"math"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A ContextSpan says which versions of the context the ranges within one period show, now or after later runs.
type ContextSpan struct {
	// first is the moment of the period's first instant, and last the run of the moment of its end.
	first archival.ContextMoment
	last  format.RunID
}

// ContextSpanOf returns the span of the period from one time to another. A zero bound is open.
func ContextSpanOf(ctx context.Context, state archival.State, from, to time.Time) (ContextSpan, error) {
	reports, filed, err := runs.AllRuns(ctx, state)
	if err != nil {
		return ContextSpan{}, err
	}
	span := ContextSpan{last: math.MaxInt64}
	if !from.IsZero() {
		span.first = momentOf(Query{From: from, To: from.Add(time.Nanosecond)}, reports, filed).ContextMoment
		if span.first.Began == 0 { // Only a later run can reach into the period.
			span.first.Began = span.first.Run
		}
	}
	if last := momentOf(Query{From: from, To: to}, reports, filed).Run; !to.IsZero() && last != 0 {
		span.last = last
	}
	return span, nil
}

// EndedBy is the last run that can have ended a version which the span does not show, unless the version is too new.
func (s ContextSpan) EndedBy() format.RunID { return s.first.Run }

// Shows reports whether a range within the period has a version of the context.
func (s ContextSpan) Shows(version format.Header) bool {
	outlastsFirst := version.Ending.IsZero() || version.Ending.Run > s.first.Run
	return version.Context && version.Run <= s.last && (outlastsFirst || s.first.Remembers(version))
}
