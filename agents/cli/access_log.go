package cli

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
)

// noteBegun adds long work to the access log, so that it is there even if the command is killed. Call ended with the
// work's error. The detail must hold no value of the graph.
func noteBegun(
	ctx context.Context, log archival.AccessLog, action audit.Action, detail string,
) (ended func(error)) {
	audit.Note(ctx, log, audit.Entry{Caller: app.CommandCaller(), Action: action, Outcome: audit.Begun, Detail: detail})
	return func(err error) { noteEnded(ctx, log, action, detail, err) }
}

// noteEnded adds work to the access log, with the outcome that its error stands for.
func noteEnded(ctx context.Context, log archival.AccessLog, action audit.Action, detail string, err error) {
	entry := audit.Entry{Caller: app.CommandCaller(), Action: action, Outcome: outcomeOf(err), Detail: detail}
	audit.Note(ctx, log, entry)
}

func outcomeOf(err error) audit.Outcome {
	if err == nil {
		return audit.Done
	}
	switch exitCode(err) {
	case exitUsage, exitRefused, exitLeaseTaken:
		return audit.Refused
	default:
		return audit.Failed
	}
}
