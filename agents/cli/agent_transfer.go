package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func newAgentTransferCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "transfer",
		Short: "Build snapshots on one Docker engine or Kubernetes namespace, and remove them when they expire",
		Long: "Builds the snapshots that were asked for, starts them again when they have stopped, " +
			"and removes them when they\n" +
			"expire. With amqp.url it also takes requests from the broker, and replies there.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runAgentTransfer(command.Context(), p)
		},
	}
}

func runAgentTransfer(ctx context.Context, p *program) error {
	daemon, err := p.newDaemon()
	if err != nil {
		return err
	}
	defer daemon.Close()
	return daemon.RunTransferAgent(ctx)
}
