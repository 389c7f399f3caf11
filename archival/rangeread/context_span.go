package rangeread

import (
	"context"
	"math"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// A ContextSpan has the versions of the context that the data of one period needs, now or after later runs: those that
// a range within it shows, and those by which a subject's path leads to it.
type ContextSpan struct {
	// EndedAfter is the first run that reached into the period or, if that skipped the context, the last before it that
	// did not. What that run or an earlier one has ended is not needed.
	EndedAfter format.RunID
	// writtenBy is the run as of which the period's end shows the context, or the last that archived late data of it.
	writtenBy format.RunID
}

// ContextSpanOf returns the span of the period from one time to another. A zero bound is open.
func ContextSpanOf(ctx context.Context, archive archival.Archive, from, to time.Time) (ContextSpan, error) {
	reports, filed, err := runs.AllRuns(ctx, archive)
	if err != nil {
		return ContextSpan{}, err
	}
	span := ContextSpan{writtenBy: math.MaxInt64}
	if !from.IsZero() {
		first := momentOf(Query{From: from, To: from.Add(time.Nanosecond)}, reports, filed)
		span.EndedAfter = first.Run
		if first.Began != 0 {
			span.EndedAfter = min(first.Run, first.Began)
		}
	}
	last := momentOf(Query{From: from, To: to}, reports, filed).Run
	if to.IsZero() || last == 0 {
		return span, nil
	}
	assessment, err := loss.Assess(ctx, archive)
	if err != nil {
		return ContextSpan{}, err
	}
	last = max(last, lastWriterOf(archival.Range{From: from, To: to}, reports))
	span.writtenBy = subject.NewTimeline(reports, assessment.Losses).ContextOf(last)
	return span, nil
}

// lastWriterOf returns the last run that may have archived data of a period.
func lastWriterOf(period archival.Range, reports []runs.Report) (last format.RunID) {
	for _, report := range reports {
		if report.Kind() != runs.KindArchive {
			continue
		}
		for _, written := range report.Documents {
			if period.CountMonths(written.Months, time.UTC)+period.CountMonths(written.OwnMonths, time.UTC) > 0 {
				last = report.Run
			}
		}
	}
	return last
}

// Has reports whether the span has a version.
func (s ContextSpan) Has(version format.Header) bool {
	return version.Context && version.Run <= s.writtenBy && !s.EndedEarlier(version)
}

// EndedEarlier reports whether a version had ended before the period began to be archived.
func (s ContextSpan) EndedEarlier(version format.Header) bool {
	return !version.Ending.IsZero() && version.Ending.Run <= s.EndedAfter
}
