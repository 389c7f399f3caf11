package cli

import (
	"context"

	"github.com/spf13/cobra"
)

type serveOptions struct {
	now bool
}

func newServeCommand(p *program) *cobra.Command {
	var options serveOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run both agents and the web page in one process",
		Long: "Runs the archival agent, the transfer agent and the web page. " +
			"Without a cutoff or without Docker it still\n" +
			"starts, and says what is off.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runServe(command.Context(), p, options)
		},
	}
	command.Flags().BoolVar(&options.now, "now", false, "also archive once at the start")
	return command
}

func runServe(ctx context.Context, p *program, options serveOptions) error {
	daemon, err := p.newDaemon()
	if err != nil {
		return err
	}
	defer daemon.Close()
	return daemon.RunAll(ctx, options.now)
}
