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
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check every server, permission and setting",
		Long: "Checks the settings, Neo4j, the rules, Elasticsearch, Docker and the broker, says how to mend each finding,\n" +
			"and prints the least privileges that the logins need. It writes nothing, and exits with 1 on a fault.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.doctor(command.Context()) },
	}
}

func (a *app) doctor(ctx context.Context) error {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // what an adapter would log is in the findings
	report := doctor.Examine(ctx, config.Examine(a.configPath, os.Environ()))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := a.result(report, func(w io.Writer) { render.DoctorReport(w, report) }); err != nil {
		return err
	}
	if faults := report.Count(doctor.Fault); faults > 0 {
		return fmt.Errorf("found %s", render.Counted(faults, "fault"))
	}
	return nil
}
