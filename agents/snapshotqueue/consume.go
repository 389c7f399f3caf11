package snapshotqueue

import (
	"context"
	"errors"
	"log/slog"

	"github.com/coldgraph/coldgraph/agents/messages"
	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// handle accepts a message once what it asks for is stored. After an error, the consumer calls it again.
func (a *Agent) handle(ctx context.Context, body []byte) (rabbit.Disposition, error) {
	execution := a.identity.BeginExecution()
	command, err := messages.ParseCommand(body, a.broker.RequestDefaults)
	if err != nil {
		return reject(ctx, execution, body, err)
	}
	err = a.execute(ctx, execution, command)
	if refusal := asRefusal(err); refusal != nil {
		return reject(ctx, execution, body, refusal)
	}
	a.builder.Wake()
	return rabbit.Accept, err
}

// reject tells the sender why a message is refused. The message is rejected only once the broker has that answer.
func reject(
	ctx context.Context, execution supervision.Execution, body []byte, reason error,
) (rabbit.Disposition, error) {
	name := messages.SnapshotName(body)
	slog.Warn("a message is refused", "snapshot", name, "reason", reason)
	return rabbit.Reject, execution.ReportFailure(ctx, name, reason.Error())
}

// asRefusal returns what to tell the sender if the request itself is at fault, so that trying again would only block
// the queue. Otherwise it returns nil.
func asRefusal(err error) error {
	if refusal := messages.AsRefusal(err); refusal != nil {
		return refusal
	}
	if errors.Is(err, archival.ErrInvalidRequest) {
		return err
	}
	return nil
}

// execute stores what a command asks for. It waits for the archive if that is not connected yet.
func (a *Agent) execute(ctx context.Context, execution supervision.Execution, command messages.Command) error {
	if command.Task == messages.TaskWake {
		return nil // Every accepted message wakes the builder.
	}
	select {
	case <-a.archiveReady:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if command.Task == messages.TaskRemove {
		return a.remove(ctx, command.ContainerID)
	}
	return a.create(ctx, execution, command.Request)
}

// remove asks for a container's removal, after which the builder replies. An unknown container is answered at once.
func (a *Agent) remove(ctx context.Context, containerID string) error {
	_, err := a.service.RemoveContainer(ctx, containerID)
	if errors.Is(err, snapshot.ErrNotFound) {
		return a.reply(ctx, snapshot.Reply{Kind: snapshot.ReplyRemoved, ContainerID: containerID})
	}
	return err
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
