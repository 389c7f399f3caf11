package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
)

type uiOptions struct {
	printLogin bool
}

func newUICommand(p *program) *cobra.Command {
	var options uiOptions
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve the web page and the HTTP API",
		Long: "Serves the web page and the HTTP API on ui.listen. " +
			"It stores requests for snapshots, and a transfer agent builds them;\n" +
			"`coldgraph serve` runs both in one process.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runUI(command.Context(), p, options)
		},
	}
	command.Flags().BoolVar(&options.printLogin, "print-login", false,
		"print the login link and exit, whether or not the site is running")
	return command
}

func runUI(ctx context.Context, p *program, options uiOptions) error {
	daemon, err := p.newDaemon()
	if err != nil {
		return err
	}
	defer daemon.Close()
	if !options.printLogin {
		return daemon.RunSite(ctx)
	}
	link, token, err := daemon.SiteLogin(ctx)
	if err != nil {
		return err
	}
	result := map[string]string{"url": link, "token": token}
	return p.printResult(result, func(w io.Writer) { render.Line(w, "%s", link) })
}
