package subject

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A Timeline says which run's context goes with the data that a run archived.
type Timeline struct {
	withContext []format.RunID // the runs that stored the whole context, in order
	losses      loss.Losses
}

// NewTimeline takes all reports, oldest first, and all of the archive's losses.
func NewTimeline(reports []runs.Report, losses loss.Losses) Timeline {
	timeline := Timeline{losses: losses}
	for _, report := range reports {
		if report.WholeContext {
			timeline.withContext = append(timeline.withContext, report.Run)
		}
	}
	return timeline
}

func readTimeline(ctx context.Context, archive archival.Archive) (Timeline, error) {
	reports, _, err := runs.AllRuns(ctx, archive)
	if err != nil {
		return Timeline{}, err
	}
	assessment, err := loss.Assess(ctx, archive)
	if err != nil {
		return Timeline{}, err
	}
	return NewTimeline(reports, assessment.Losses), nil
}

// ContextOf returns the run itself, as a rule. One that was abandoned, or is of format 1, takes the next whole context.
func (t Timeline) ContextOf(run format.RunID) format.RunID {
	if next, _ := slices.BinarySearch(t.withContext, run); next < len(t.withContext) {
		run = t.withContext[next]
	}
	return t.PastLostContext(run)
}

// PastLostContext returns the run itself or, if its context was lost, the run that has copied that again.
func (t Timeline) PastLostContext(run format.RunID) format.RunID {
	// The losses are in the order of their runs, so one that only the later run meets comes later.
	for _, lost := range t.losses.With(loss.CopiedAgain).OfContext() {
		if lost.Run <= run && run < lost.After {
			run = lost.After
		}
	}
	return run
}
