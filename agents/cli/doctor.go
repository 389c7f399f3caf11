package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/doctor"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/words"
)

func newDoctorCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check every server, permission and setting",
		Long: "Checks the settings, Neo4j, the rules, Elasticsearch, Docker or Kubernetes, and the broker, " +
			"says how to mend each finding,\n" +
			"and prints the least privileges that the logins need. It writes nothing, and exits with 1 on a fault.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runDoctor(command.Context(), p)
		},
	}
}

func runDoctor(ctx context.Context, p *program) error {
	// The log would only repeat the findings.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// A faulty setting must become a finding, so doctor does not use loadSettings, which would stop at it.
	settings := config.Examine(p.configPath, os.Environ())
	report := doctor.Examine(ctx, settings)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := p.printResult(report, func(w io.Writer) { render.DoctorReport(w, report) }); err != nil {
		return err
	}
	if faults := report.Count(doctor.Fault); faults > 0 {
		return fmt.Errorf("found %s", words.Counted(faults, "fault"))
	}
	return nil
}
