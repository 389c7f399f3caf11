package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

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
	if err := a.result(report, func(w io.Writer) { describeFindings(w, report) }); err != nil {
		return err
	}
	if faults := report.Count(doctor.Fault); faults > 0 {
		return fmt.Errorf("found %s", counted(faults, "fault"))
	}
	return nil
}

func describeFindings(w io.Writer, report *doctor.Report) {
	words := map[doctor.Status]string{doctor.OK: "ok", doctor.Warning: "warning", doctor.Fault: "FAULT", doctor.Unchecked: "could not check"}
	const row = "  %-15s  %-12s  %s"
	for i, f := range report.Findings {
		if i == 0 || f.Area != report.Findings[i-1].Area {
			say(w, "%s", f.Area)
		}
		say(w, row, words[f.Status], f.Check, f.Detail)
		if f.Mend != "" {
			say(w, row, "", "", "-> "+f.Mend)
		}
	}
	privileges := report.Privileges
	say(w, "\nThe least that Elasticsearch needs, as a role or as the role of an API key:\n  %s", privileges.Elasticsearch)
	say(w, "  A plain alias also needs \"manage\" on its own name.")
	grants := func(heading string, commands []string) {
		say(w, "%s", heading)
		for _, command := range commands {
			say(w, "  %s;", command)
		}
	}
	grants("The least that Neo4j Enterprise needs to copy, for a role named coldgraph:", privileges.Neo4jToCopy)
	grants("And to delete and restore:", privileges.Neo4jToChange)
	say(w, "\n%s, %s, %s not checked.", counted(report.Count(doctor.Fault), "fault"), counted(report.Count(doctor.Warning), "warning"), report.Count(doctor.Unchecked))
}
