// Package snapshotqueue connects the transfer agent to the broker: it takes snapshot requests off the queue, and
// publishes the replies.
package snapshotqueue

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/control"
	"github.com/coldgraph/coldgraph/agents/messages"
	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

const reconnectEvery = 2 * time.Second

// An ArchiveSource returns the archive, or why it cannot be reached yet. The caller does not close it.
type ArchiveSource func(context.Context) (archival.Archive, error)

// An Agent looks after the snapshots of one engine and, if there is a broker, takes requests from it and replies.
type Agent struct {
	broker   config.AMQP
	identity control.Identity
	archive  ArchiveSource
	builder  *agent.Agent
	service  *snapshot.Service
	requests *rabbit.Consumer // nil without a broker
	ready    chan struct{}    // closed once builder and service have their archive
}

// NewAgent takes a builder that lacks its Archive and its Reply.
func NewAgent(broker config.AMQP, archive ArchiveSource, builder *agent.Agent) *Agent {
	t := &Agent{broker: broker, identity: control.TransferIdentity(broker), archive: archive, builder: builder, ready: make(chan struct{})}
	t.service = &snapshot.Service{Settings: builder.Settings, Zone: builder.Zone}
	if broker.URL != "" {
		builder.Reply = t.reply
		t.requests = &rabbit.Consumer{Settings: broker, Route: rabbit.RequestRoute(broker), Handle: t.handle, Connected: func(ctx context.Context) {
			t.identity.BeginExecution().ReportSuccess(ctx, "waiting for requests")
		}}
	}
	return t
}

// Wake tells one agent on the broker that a snapshot's record has changed. The name is only for people who watch.
func Wake(ctx context.Context, broker config.AMQP, name string) error {
	body, err := messages.EncodeWake(name)
	if err != nil {
		return err
	}
	return rabbit.Publish(ctx, broker, rabbit.Message{Route: rabbit.RequestRoute(broker), Body: body})
}

// Run outlasts any server's failure, and returns when ctx ends.
func (t *Agent) Run(ctx context.Context) {
	var listening sync.WaitGroup
	defer listening.Wait()
	if t.requests != nil { // before the archive answers, so that requests have a queue to wait in
		listening.Go(func() { _ = t.requests.Run(ctx) })
	}
	archive, err := t.archive(ctx)
	if err != nil && ctx.Err() == nil {
		slog.Error("the transfer agent waits for the archive", "error", err)
	}
	for ; err != nil; archive, err = t.archive(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectEvery):
		}
	}
	t.builder.Archive, t.service.Archive = archive, archive
	close(t.ready)
	slog.Info("looking after the snapshots", "engine", t.builder.Engine.Address())
	t.builder.Run(ctx)
}

// BrokerHealth returns why no requests are being taken from the broker, if there is one.
func (t *Agent) BrokerHealth() error {
	if t.requests == nil {
		return nil
	}
	return t.requests.Health()
}

// handle accepts a message once what it asks is stored, and rejects one once the failure reply is.
func (t *Agent) handle(ctx context.Context, body []byte) (rabbit.Disposition, error) {
	execution := t.identity.BeginExecution()
	order, refusal := messages.ParseCommand(body, t.broker.RequestDefaults)
	if refusal == nil {
		err := t.carryOut(ctx, execution, order)
		if refusal = asRefusal(err); refusal == nil {
			t.builder.Wake()
			return rabbit.Accept, err
		}
	}
	name := messages.SnapshotName(body)
	slog.Warn("a message is refused", "snapshot", name, "reason", refusal)
	return rabbit.Reject, execution.ReportFailure(ctx, name, refusal.Error())
}

// asRefusal returns nil unless the request itself is at fault, so that trying again would only block the queue.
func asRefusal(err error) error {
	if refusal := messages.AsRefusal(err); refusal != nil {
		return refusal
	}
	if errors.Is(err, archival.ErrInvalidRequest) {
		return err
	}
	return nil
}

func (t *Agent) carryOut(ctx context.Context, execution control.Execution, o messages.Command) error {
	if o.Task == messages.TaskWake {
		return nil
	}
	select {
	case <-t.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if o.Task == messages.TaskRemove {
		_, err := t.service.RemoveContainer(ctx, o.ContainerID)
		if errors.Is(err, snapshot.ErrNotFound) {
			return t.reply(ctx, snapshot.Reply{Kind: snapshot.ReplyRemoved, ContainerID: o.ContainerID})
		}
		return err
	}
	snap, err := t.service.Create(ctx, o.Request)
	if err == nil {
		slog.Info("a request is stored", "snapshot", snap.Name, "status", snap.Status)
		execution.ReportSuccess(ctx, "the request for "+snap.Name+" is stored")
	}
	return err
}

// reply returns nil once the broker has it.
func (t *Agent) reply(ctx context.Context, reply snapshot.Reply) error {
	execution := t.identity.BeginExecution()
	if reply.Kind == snapshot.ReplyFailed {
		return execution.ReportFailure(ctx, reply.Name, reply.Message)
	}
	body, err := messages.EncodeReply(reply)
	if err != nil {
		return err
	}
	err = rabbit.Publish(ctx, t.broker, rabbit.Message{Route: rabbit.KeyRoute(t.broker.DataKey), Body: body})
	if err == nil && reply.Kind == snapshot.ReplyCreated {
		execution.ReportSuccess(ctx, reply.Name+" is active, with "+reply.Message)
	}
	return err
}
