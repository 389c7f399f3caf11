package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer"
)

const reconnectEvery = 2 * time.Second

// A Transfer agent looks after the snapshots of one engine and, if there is a broker, takes requests from it and replies.
type Transfer struct {
	identity Identity
	archive  ArchiveSource
	builder  *transfer.Agent
	service  *transfer.Service
	requests *rabbit.Consumer // nil without a broker
	ready    chan struct{}    // closed once builder and service have their archive
}

// NewTransfer takes a builder that lacks its Archive and its Reply.
func NewTransfer(broker config.AMQP, archive ArchiveSource, builder *transfer.Agent) *Transfer {
	t := &Transfer{identity: TransferIdentity(broker), archive: archive, builder: builder, ready: make(chan struct{})}
	t.service = &transfer.Service{Settings: builder.Settings, Zone: builder.Zone}
	if broker.URL != "" {
		builder.Reply = t.reply
		t.requests = &rabbit.Consumer{Settings: broker, Route: rabbit.RequestRoute(broker), Handle: t.handle, Connected: func(ctx context.Context) {
			t.identity.begin().note(ctx, "waiting for requests")
		}}
	}
	return t
}

// Wake tells one agent on the broker that a snapshot's record has changed. The name is only for people who watch.
func Wake(ctx context.Context, broker config.AMQP, name string) error {
	return publish(ctx, broker, rabbit.Message{Route: rabbit.RequestRoute(broker)}, map[string]string{"task": taskWake, "archivalName": name})
}

// Run outlasts any server's failure, and returns when ctx ends.
func (t *Transfer) Run(ctx context.Context) {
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
		if !sleepUntil(ctx, time.Now().Add(reconnectEvery)) {
			return
		}
	}
	t.builder.Archive, t.service.Archive = archive, archive
	close(t.ready)
	slog.Info("looking after the snapshots", "engine", t.builder.Engine.Address())
	t.builder.Run(ctx)
}

// BrokerHealth returns why no requests are being taken from the broker, if there is one.
func (t *Transfer) BrokerHealth() error {
	if t.requests == nil {
		return nil
	}
	return t.requests.Health()
}

// handle accepts a message once what it asks is stored, and rejects one once the failure reply is.
func (t *Transfer) handle(ctx context.Context, body []byte) (rabbit.Verdict, error) {
	execution := t.identity.begin()
	order, refusal := parseOrder(body, t.identity.broker.RequestDefaults)
	if refusal == nil {
		err := t.carryOut(ctx, execution, order)
		if refusal = asRefusal(err); refusal == nil {
			t.builder.Wake()
			return rabbit.Accept, err
		}
	}
	name := nameIn(body)
	slog.Warn("a message is refused", "snapshot", name, "reason", refusal)
	return rabbit.Reject, execution.fail(ctx, name, refusal.Error())
}

// asRefusal returns nil unless the request itself is at fault, so that trying again would only block the queue.
func asRefusal(err error) error {
	if fault, ok := errors.AsType[*transfer.RequestError](err); ok {
		return fmt.Errorf("%s: %s", cmp.Or(memberNames[fault.Field], fault.Field), fault.Message)
	}
	if fault, ok := errors.AsType[*elastic.RefusalError](err); ok && fault.Status == http.StatusBadRequest {
		return err
	}
	return nil
}

func (t *Transfer) carryOut(ctx context.Context, execution execution, o order) error {
	if o.task == taskWake {
		return nil
	}
	select {
	case <-t.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if o.task == taskRemove {
		_, err := t.service.RemoveContainer(ctx, o.container)
		if errors.Is(err, transfer.ErrNotFound) {
			return t.reply(ctx, transfer.Reply{Kind: transfer.ReplyRemoved, ContainerID: o.container})
		}
		return err
	}
	snapshot, err := t.service.Create(ctx, o.request)
	if err == nil {
		slog.Info("a request is stored", "snapshot", snapshot.Name, "status", snapshot.Status)
		execution.note(ctx, "the request for "+snapshot.Name+" is stored")
	}
	return err
}

// reply returns nil once the broker has it.
func (t *Transfer) reply(ctx context.Context, reply transfer.Reply) error {
	execution := t.identity.begin()
	data := map[string]any{"status": "Success", "containerID": reply.ContainerID}
	switch reply.Kind {
	case transfer.ReplyFailed:
		return execution.fail(ctx, reply.Name, reply.Message)
	case transfer.ReplyRemoved:
		data["task"] = taskRemove
	case transfer.ReplyCreated:
		data["archivalName"], data["sourceUrl"], data["boltPort"], data["message"] = reply.Name, reply.BaseURL, reply.BoltPort, reply.Message
	}
	broker := t.identity.broker
	err := publish(ctx, broker, rabbit.Message{Route: rabbit.KeyRoute(broker.DataKey)}, map[string]any{"data": []any{data}})
	if err == nil && reply.Kind == transfer.ReplyCreated {
		execution.note(ctx, reply.Name+" is active, with "+reply.Message)
	}
	return err
}
