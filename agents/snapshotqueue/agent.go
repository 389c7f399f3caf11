// Package snapshotqueue connects the transfer agent to the broker: it takes snapshot requests off the queue, and
// publishes the replies.
//
// A request is acknowledged as soon as it is stored in the archive. Package transfer/snapshot/agent then builds the
// snapshot from that record, and calls back here when a reply is due.
//
// No request can block the queue. One that cannot be stored is answered with Failed (consume.go), unless the archive is
// away as a whole (watch.go). Then no request is taken until it is back. A reply that the broker does not take waits in
// the archive (unsent.go).
package snapshotqueue

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

const reconnectInterval = 2 * time.Second

// queueCaller stands for whoever may publish to the request queue.
var queueCaller = audit.Caller{User: "amqp", Via: audit.ViaAMQP}

// An ArchiveSource returns the archive, or why it cannot be reached yet. The caller does not close it.
type ArchiveSource func(context.Context) (archival.Archive, error)

// An Agent is the whole transfer agent: a builder of snapshots and, if there is a broker, a consumer of requests.
type Agent struct {
	broker   config.AMQP
	identity supervision.Identity
	consumer *rabbit.Consumer // nil without a broker

	timing  timing
	connect ArchiveSource
	watch   *archiveWatch
	builder *agent.Agent
	service *snapshot.Service
}

// NewAgent returns an agent that has not yet connected to anything. It sets the builder's Archive, Reply and
// AwaitArchive itself.
func NewAgent(broker config.AMQP, archive ArchiveSource, builder *agent.Agent) *Agent {
	a := &Agent{
		broker:   broker,
		identity: supervision.TransferIdentity(broker),
		connect:  archive,
		timing:   defaultTiming,
		builder:  builder,
		service: &snapshot.Service{
			Settings: builder.Settings,
			Zone:     builder.Zone,
			Site:     builder.Site,
			Caller:   snapshot.Caller{Caller: queueCaller},
		},
	}
	a.watch = newArchiveWatch(&a.timing)
	builder.AwaitArchive = a.watch.awaitAfterFailure
	if broker.URL != "" {
		builder.Reply = a.reply
		a.consumer = &rabbit.Consumer{
			Settings:   broker,
			Route:      rabbit.RequestRoute(broker),
			Handle:     a.handle,
			Panicked:   a.refuseAfterPanic,
			Gate:       a.watch.gate,
			Subscribed: a.reportListening,
		}
	}
	return a
}

// Run outlasts any server's failure, and returns when ctx ends.
func (a *Agent) Run(ctx context.Context) {
	var background sync.WaitGroup
	defer background.Wait()
	// The consumer starts before the archive answers, so that requests have a queue to wait in.
	if a.consumer != nil {
		background.Go(func() { _ = a.consumer.Run(ctx) })
	}
	archive, err := a.awaitArchive(ctx)
	if err != nil {
		return
	}
	a.builder.Archive = archive
	a.service.Archive = archive
	a.watch.archive = archive
	background.Go(func() { a.watch.run(ctx) })
	if a.consumer != nil {
		background.Go(func() { a.keepSendingUnsent(ctx) })
	}
	slog.Info("looking after the snapshots", "engine", a.builder.Engine.Address())
	a.builder.Run(ctx)
}

// awaitArchive connects to the archive, and fails only when ctx ends.
func (a *Agent) awaitArchive(ctx context.Context) (archival.Archive, error) {
	archive, err := a.connect(ctx)
	if err != nil && ctx.Err() == nil {
		slog.Error("the transfer agent waits for the archive", "error", err)
	}
	for err != nil {
		if sleep.For(ctx, reconnectInterval) != nil {
			return nil, ctx.Err()
		}
		archive, err = a.connect(ctx)
	}
	return archive, nil
}

// QueueHealth returns why no requests are being taken from the broker. It is nil if they are, if there is no
// broker, and during the grace period of a fault.
func (a *Agent) QueueHealth() error {
	if a.consumer == nil {
		return nil
	}
	return cmp.Or(a.consumer.Health(), a.watch.health())
}
