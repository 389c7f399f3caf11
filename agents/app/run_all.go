package app

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/coldgraph/coldgraph/agents/supervision"
)

// RunAll runs both agents and the web page. Without a cutoff or without an engine it still starts, and logs what is
// off. With runNow it also archives at once.
func (d *Daemon) RunAll(ctx context.Context, runNow bool) error {
	transfer, err := d.openTransferAgent()
	if err != nil {
		return err
	}
	defer transfer.close()
	tasks := []func(context.Context){transfer.queue.Run}
	identities := []supervision.Identity{transfer.identity}

	archivalAgent, err := d.newArchivalAgent(runNow)
	switch {
	case errors.Is(err, errNoCutoff):
		slog.Warn("scheduled archiving is off", "reason", err)
	case err != nil:
		return err
	default:
		tasks = append(tasks, archivalAgent.Run)
		identities = append(identities, archivalAgent.Identity)
	}

	var running sync.WaitGroup
	defer running.Wait() // This is deferred first, so that it waits after cancel has ended the tasks.
	ctx, cancel := withStopMessages(ctx, identities...)
	defer cancel()
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	running.Go(func() { warnIfEngineIsDown(ctx, transfer.engine) })

	return d.runSite(ctx, siteHooks{
		wakeAgent: transfer.builder.Wake,
		// The engine is no part of the health, since a host that only archives has none.
		health: func(context.Context) error { return transfer.queue.QueueHealth() },
	})
}

func warnIfEngineIsDown(ctx context.Context, engine engine) {
	_, err := engine.Version(ctx)
	if err != nil && ctx.Err() == nil {
		slog.Warn("snapshots are off until their engine answers", "reason", err)
	}
}
