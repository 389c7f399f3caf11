package snapshotqueue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/coldgraph/coldgraph/agents/messages"
	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// handle accepts a message once what it asks for is stored, and otherwise rejects it with the answer Failed. It returns
// an error, and so leaves the message unanswered, only while the archive or the broker is away.
func (a *Agent) handle(ctx context.Context, body []byte) (rabbit.Disposition, error) {
	execution := a.identity.BeginExecution()
	command, err := messages.ParseCommand(body, a.broker.RequestDefaults)
	if err != nil {
		return rabbit.Reject, a.refuse(ctx, execution, body, err)
	}
	failure, outage := a.store(ctx, execution, command)
	switch {
	case outage != nil:
		return rabbit.Accept, outage
	case failure == nil:
		a.builder.Wake()
		return rabbit.Accept, nil
	case command.Task == messages.TaskRemove && errors.Is(failure, snapshot.ErrNotFound):
		// No record has this container, so the builder will not answer.
		removed := snapshot.Reply{Kind: snapshot.ReplyRemoved, ContainerID: command.ContainerID}
		return rabbit.Accept, a.answer(ctx, execution, removed)
	}
	return rabbit.Reject, a.refuse(ctx, execution, body, messages.ExplainFailure(command, failure))
}

// store stores what a command asks for. It returns a failure if that is the answer to the command, and an outage if the
// command should wait.
//
// A failure that is not the request's own fault counts only if it comes twice, with a sound probe after each time. So
// it is no trace of an outage that has just begun or ended.
func (a *Agent) store(
	ctx context.Context, execution supervision.Execution, command messages.Command,
) (failure, outage error) {
	const attempts = 2
	tooSlow := usererror.New(fmt.Sprintf("Elasticsearch has not completed the request in %s", a.timing.requestTimeout),
		"`coldgraph doctor` checks the cluster")
	limited, cancel := context.WithTimeoutCause(ctx, a.timing.requestTimeout, tooSlow)
	defer cancel()
	for range attempts {
		err := a.execute(limited, execution, command)
		if _, isRefusal := snapshot.AsRefusal(err); err == nil || isRefusal {
			return err, nil
		}
		if outage := a.watch.check(ctx); outage != nil {
			return nil, outage
		}
		if failure == nil || !errors.Is(err, tooSlow) { // Any other failure says more about the cause.
			failure = err
		}
	}
	return failure, nil
}

func (a *Agent) execute(ctx context.Context, execution supervision.Execution, command messages.Command) error {
	switch command.Task {
	case messages.TaskCreate:
		return a.create(ctx, execution, command.Request)
	case messages.TaskRemove:
		_, err := a.service.RemoveContainer(ctx, command.ContainerID)
		return err
	default:
		return nil // Every accepted message wakes the builder.
	}
}

func (a *Agent) create(ctx context.Context, execution supervision.Execution, request snapshot.Request) error {
	stored, err := a.service.Create(ctx, request)
	if err != nil {
		return err
	}
	slog.Info("a request is stored", "snapshot", stored.Name, "status", stored.Status)
	execution.ReportSuccess(ctx, "the request for "+stored.Name+" is stored")
	return nil
}

// refuse answers a message with Failed.
func (a *Agent) refuse(ctx context.Context, execution supervision.Execution, body []byte, reason error) error {
	name := messages.SnapshotName(body)
	slog.Warn("a message is refused", "snapshot", name, "reason", reason)
	return a.answer(ctx, execution, snapshot.Reply{Kind: snapshot.ReplyFailed, Name: name, Message: reason.Error()})
}

func (a *Agent) refuseAfterPanic(ctx context.Context, body []byte, cause error) error {
	return a.refuse(ctx, a.identity.BeginExecution(), body, cause)
}
