package cli

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/control"
	"github.com/coldgraph/coldgraph/agents/monitor"
	"github.com/coldgraph/coldgraph/agents/snapshotqueue"
	"github.com/coldgraph/coldgraph/config"
)

func (a *app) agentCommand() *cobra.Command {
	return parent("agent", "Run one agent: the archival agent on its schedule, or the transfer agent",
		a.archivalAgentCommand(), a.transferAgentCommand(), a.agentHealthCommand())
}

func (a *app) archivalAgentCommand() *cobra.Command {
	var now bool
	command := &cobra.Command{
		Use:   "archival",
		Short: "Archive at each tick of archive.schedule",
		Long: "Copies what is due at each tick of archive.schedule and, with archive.delete, deletes it from the source.\n" +
			"A run that fails or is stopped is resumed at the next tick.",
		Args: cobra.NoArgs,
		RunE: a.service(func(ctx context.Context, settings *config.Config, archive *lazyArchive) error {
			return a.runArchivalAgent(ctx, settings, archive, now)
		}),
	}
	command.Flags().BoolVar(&now, "now", false, "also run once at the start")
	return command
}

func (a *app) runArchivalAgent(ctx context.Context, settings *config.Config, archive *lazyArchive, now bool) error {
	agent, err := a.newArchivalAgent(settings, archive, now)
	if err != nil {
		return err
	}
	// A failed run is for the metrics to tell: a restart would not mend it.
	return runAlone(ctx, settings, archive, agent.Identity, agent.Run, func() error { return nil })
}

func (a *app) transferAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "transfer",
		Short: "Build snapshots on one Docker engine, and remove them when they expire",
		Long: "Builds the snapshots that were asked for, starts them again when they have stopped, and removes them when they\n" +
			"expire. With amqp.url it also takes requests from the broker, and replies there.",
		Args: cobra.NoArgs,
		RunE: a.service(runTransferAgent),
	}
}

func runTransferAgent(ctx context.Context, settings *config.Config, archive *lazyArchive) error {
	builder, engine, err := newSnapshotAgent(settings, nil)
	if err != nil {
		return err
	}
	defer engine.Close()
	agent := snapshotqueue.NewAgent(settings.AMQP, archive.get, builder)
	health := func() error { return cmp.Or(builder.Health(), agent.BrokerHealth()) }
	return runAlone(ctx, settings, archive, control.TransferIdentity(settings.AMQP), agent.Run, health)
}

// runAlone returns nil after a signal or a STOP, since that is how a service ends.
func runAlone(ctx context.Context, settings *config.Config, archive *lazyArchive, identity control.Identity, run func(context.Context), health func() error) error {
	if settings.Metrics.Listen != "" {
		stop, err := monitor.Serve(settings.Metrics.Listen, archive.get, health)
		if err != nil {
			return err
		}
		defer stop()
	}
	ctx, release := untilStopped(ctx, identity)
	defer release()
	run(ctx)
	return nil
}

func (a *app) agentHealthCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Ask the running service whether it can work, as a container's health check",
		Long:  "Asks /healthz at metrics.listen or, if nothing listens there, at ui.listen. Exits with 1 unless all is well.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := a.settings()
			if err != nil {
				return err
			}
			addresses := slices.DeleteFunc([]string{settings.Metrics.Listen, settings.UI.Listen}, func(address string) bool { return address == "" })
			if err := monitor.AskHealth(command.Context(), addresses...); err != nil {
				return err
			}
			return a.result(map[string]string{"status": "ok"}, func(w io.Writer) { render.Line(w, "ok") })
		},
	}
}
