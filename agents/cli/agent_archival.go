package cli

import (
	"context"

	"github.com/spf13/cobra"
)

type agentArchivalOptions struct {
	now bool
}

func newAgentArchivalCommand(p *program) *cobra.Command {
	var options agentArchivalOptions
	command := &cobra.Command{
		Use:   "archival",
		Short: "Archive at each tick of archive.schedule",
		Long: "Copies what is due at each tick of archive.schedule and, " +
			"with archive.delete, deletes it from the source.\n" +
			"A run that fails or is stopped is resumed at the next tick.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runAgentArchival(command.Context(), p, options)
		},
	}
	command.Flags().BoolVar(&options.now, "now", false, "also run once at the start")
	return command
}

func runAgentArchival(ctx context.Context, p *program, options agentArchivalOptions) error {
	daemon, err := p.newDaemon()
	if err != nil {
		return err
	}
	defer daemon.Close()
	return daemon.RunArchivalAgent(ctx, options.now)
}
