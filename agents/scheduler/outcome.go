package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// An outcome says how a run ended. Stopping because the settings or the operator ask for it is not a failure.
type outcome struct {
	text   string
	failed bool
}

// logOutcome works out how a run ended from what it returned, and logs that.
func logOutcome(ctx context.Context, report *runs.Report, err error) outcome {
	log := loggerWithCounts(report)
	switch {
	case err == nil:
		log.Info("the run is finished")
		warnIfIncomplete(report)
		return outcome{text: describeFinished(report)}
	case ctx.Err() != nil:
		const text = "the run was interrupted; the next one resumes it"
		log.Info(text)
		return outcome{text: text}
	case errors.Is(err, archival.ErrOutOfTime):
		const text = "the run stopped at archive.max_duration; the next one resumes it"
		log.Info(text)
		return outcome{text: text}
	case errors.Is(err, archival.ErrHeld):
		log.Warn("this tick is skipped", "reason", err)
		return outcome{text: err.Error()}
	default:
		log.Error("the run failed; the next tick tries again", "error", err)
		return outcome{text: err.Error(), failed: true}
	}
}

// loggerWithCounts returns a logger that adds a run's id and totals, if the run got as far as having an id.
func loggerWithCounts(report *runs.Report) *slog.Logger {
	if report == nil || report.Run == 0 {
		return slog.Default()
	}
	return slog.With(
		"run", report.Run,
		"due", report.Nodes.Due+report.Relationships.Due,
		"written", report.Nodes.Written+report.Relationships.Written,
		"deleted", report.Nodes.Deleted+report.Relationships.Deleted,
		"kept", report.Nodes.Kept+report.Relationships.Kept)
}

func warnIfIncomplete(report *runs.Report) {
	if unhandled := report.Incomplete(); unhandled > 0 {
		const warning = "there are entities that it could not handle; `coldgraph status --run %s` names them"
		slog.Warn(fmt.Sprintf(warning, report.Run), "count", unhandled)
	}
}

func describeFinished(report *runs.Report) string {
	text := fmt.Sprintf("run %s is finished: %d nodes and %d relationships were due, and %d and %d were deleted",
		report.Run, report.Nodes.Due, report.Relationships.Due, report.Nodes.Deleted, report.Relationships.Deleted)
	if unhandled := report.Incomplete(); unhandled > 0 {
		text += fmt.Sprintf("; %d could not be handled", unhandled)
	}
	return text
}

// sendOutcome sends the health message that ends a run, even if the agent is shutting down.
func sendOutcome(ctx context.Context, execution supervision.Execution, result outcome) {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
	}
	if !result.failed {
		execution.ReportSuccess(ctx, result.text)
		return
	}
	const noSnapshot = ""
	err := execution.ReportFailure(ctx, noSnapshot, result.text)
	supervision.WarnIfUnsent(err)
}
