package subject

import (
	"math"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Span is the runs from First through Last.
type Span struct{ First, Last format.RunID }

// Always has every run, also those to come.
var Always = Span{First: 0, Last: math.MaxInt64}

// SpanOf returns the runs for which a version was what the source had.
func SpanOf(version format.Header) Span {
	if version.Ending.IsZero() {
		return Span{First: version.Run, Last: Always.Last}
	}
	return Span{First: version.Run, Last: version.Ending.Run - 1}
}

// Has reports whether a run is in the span.
func (s Span) Has(run format.RunID) bool { return s.First <= run && run <= s.Last }

// Overlaps reports whether two spans share a run.
func (s Span) Overlaps(other Span) bool { return !s.intersect(other).isEmpty() }

func (s Span) isEmpty() bool { return s.First > s.Last }

func (s Span) intersect(other Span) Span {
	return Span{First: max(s.First, other.First), Last: min(s.Last, other.Last)}
}
