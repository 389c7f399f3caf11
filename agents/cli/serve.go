package cli

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/control"
	"github.com/coldgraph/coldgraph/agents/snapshotqueue"
	"github.com/coldgraph/coldgraph/config"
)

func (a *app) serveCommand() *cobra.Command {
	var now bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run both agents and the web page in one process",
		Long: "Runs the archival agent, the transfer agent and the web page. Without a cutoff or without Docker it still\n" +
			"starts, and says what is off.",
		Args: cobra.NoArgs,
		RunE: a.service(func(ctx context.Context, settings *config.Config, archive *lazyArchive) error {
			return a.serve(ctx, settings, archive, now)
		}),
	}
	command.Flags().BoolVar(&now, "now", false, "also archive once at the start")
	return command
}

func (a *app) serve(ctx context.Context, settings *config.Config, archive *lazyArchive, now bool) error {
	builder, engine, err := newSnapshotAgent(settings, nil)
	if err != nil {
		return err
	}
	defer engine.Close()
	transfers := snapshotqueue.NewAgent(settings.AMQP, archive.get, builder)
	parts, identities := []func(context.Context){transfers.Run}, []control.Identity{control.TransferIdentity(settings.AMQP)}
	switch scheduled, err := a.newArchivalAgent(settings, archive, now); {
	case errors.Is(err, errNoCutoff):
		slog.Warn("scheduled archiving is off", "reason", err)
	case err != nil:
		return err
	default:
		parts, identities = append(parts, scheduled.Run), append(identities, scheduled.Identity)
	}
	parts = append(parts, func(ctx context.Context) {
		if _, err := engine.Version(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("snapshots are off until Docker answers", "reason", err)
		}
	})

	var running sync.WaitGroup
	defer running.Wait()
	ctx, release := untilStopped(ctx, identities...)
	defer release()
	for _, part := range parts {
		running.Go(func() { part(ctx) })
	}
	// Docker is no part of the health, since a host that only archives has none.
	health := func(context.Context) error { return transfers.BrokerHealth() }
	return a.runSite(ctx, settings, archive, siteHooks{Wake: builder.Wake, Health: health})
}
