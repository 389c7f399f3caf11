package app

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/snapshotqueue"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

// A transferAgent builds the snapshots of one engine, and takes requests from the broker if there is one.
type transferAgent struct {
	identity supervision.Identity
	engine   engine
	builder  *agent.Agent
	queue    *snapshotqueue.Agent // runs the builder, and gives it the archive once that is reached
}

// RunTransferAgent builds the snapshots that were asked for, and removes them when they expire.
func (d *Daemon) RunTransferAgent(ctx context.Context) error {
	transfer, err := d.openTransferAgent()
	if err != nil {
		return err
	}
	defer transfer.close()
	return d.runAlone(ctx, transfer.identity, transfer.queue.Run, transfer.health)
}

func (d *Daemon) openTransferAgent() (*transferAgent, error) {
	engine, err := openEngine(d.settings)
	if err != nil {
		return nil, err
	}
	builder := newSnapshotAgent(d.settings, engine)
	return &transferAgent{
		identity: supervision.TransferIdentity(d.settings.AMQP),
		engine:   engine,
		builder:  builder,
		queue:    snapshotqueue.NewAgent(d.settings.AMQP, d.archive.get, builder),
	}, nil
}

// health returns why the agent cannot build snapshots or take requests, or nil.
func (t *transferAgent) health() error {
	if err := t.builder.Health(); err != nil {
		return err
	}
	return t.queue.QueueHealth()
}

func (t *transferAgent) close() {
	t.engine.Close()
}
