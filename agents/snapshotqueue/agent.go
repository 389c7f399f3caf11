// Package snapshotqueue connects the transfer agent to the broker: it takes snapshot requests off the queue, and
// publishes the replies.
//
// A request is acknowledged as soon as it is stored in the archive. Package transfer/snapshot/agent then builds the
// snapshot from that record, and calls back here when a reply is due.
package snapshotqueue

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

const reconnectInterval = 2 * time.Second

// An ArchiveSource returns the archive, or why it cannot be reached yet. The caller does not close it.
type ArchiveSource func(context.Context) (archival.Archive, error)

// An Agent is the whole transfer agent: a builder of snapshots and, if there is a broker, a consumer of requests.
type Agent struct {
	broker   config.AMQP
	identity supervision.Identity
	consumer *rabbit.Consumer // nil without a broker

	connect      ArchiveSource
	archiveReady chan struct{} // closed once builder and service have their archive
	builder      *agent.Agent
	service      *snapshot.Service
}

// NewAgent returns an agent that has not yet connected to anything. It sets the builder's Archive and Reply itself.
func NewAgent(broker config.AMQP, archive ArchiveSource, builder *agent.Agent) *Agent {
	a := &Agent{
		broker:       broker,
		identity:     supervision.TransferIdentity(broker),
		connect:      archive,
		archiveReady: make(chan struct{}),
		builder:      builder,
		service:      &snapshot.Service{Settings: builder.Settings, Zone: builder.Zone},
	}
	if broker.URL != "" {
		builder.Reply = a.reply
		a.consumer = &rabbit.Consumer{
			Settings:  broker,
			Route:     rabbit.RequestRoute(broker),
			Handle:    a.handle,
			Connected: a.reportListening,
		}
	}
	return a
}

// Run outlasts any server's failure, and returns when ctx ends.
func (a *Agent) Run(ctx context.Context) {
	var consuming sync.WaitGroup
	defer consuming.Wait()
	// The consumer starts before the archive answers, so that requests have a queue to wait in.
	if a.consumer != nil {
		consuming.Go(func() { _ = a.consumer.Run(ctx) })
	}
	archive, err := a.awaitArchive(ctx)
	if err != nil {
		return
	}
	a.builder.Archive = archive
	a.service.Archive = archive
	close(a.archiveReady)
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

// BrokerHealth returns why no requests are being taken from the broker. It is nil if they are, or there is no broker.
func (a *Agent) BrokerHealth() error {
	if a.consumer == nil {
		return nil
	}
	return a.consumer.Health()
}
