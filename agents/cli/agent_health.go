package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/monitor"
)

func newAgentHealthCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Ask the running service whether it can work, as a container's health check",
		Long: "Asks /healthz at metrics.listen or, if nothing listens there, at ui.listen. " +
			"Exits with 1 unless all is well.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runAgentHealth(command.Context(), p)
		},
	}
}

func runAgentHealth(ctx context.Context, p *program) error {
	settings, err := p.loadSettings()
	if err != nil {
		return err
	}
	var sites []string
	if settings.Metrics.Listen != "" {
		sites = append(sites, "http://"+settings.Metrics.Listen)
	}
	sites = append(sites, settings.UI.Scheme()+"://"+settings.UI.Listen)
	if err := monitor.AskHealth(ctx, sites...); err != nil {
		return err
	}
	return p.printResult(map[string]string{"status": "ok"}, func(w io.Writer) { render.Line(w, "ok") })
}
