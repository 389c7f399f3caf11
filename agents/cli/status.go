package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const listedRuns = 10

func (a *app) statusCommand() *cobra.Command {
	var run string
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what the archive holds and the last runs, or one run's receipt",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, archive, err := a.openArchive(command.Context())
			if err != nil {
				return err
			}
			defer archive.Close()
			if command.Flags().Changed("run") {
				return a.showRun(command.Context(), archive, run, settings.Zone())
			}
			return a.showStatus(command.Context(), archive, settings.Zone())
		},
	}
	command.Flags().StringVar(&run, "run", "", "show the receipt of this `run`")
	return command
}

func (a *app) showRun(ctx context.Context, archive *elastic.Archive, name string, zone *time.Location) error {
	run, err := format.ParseRunID(name)
	if err != nil {
		return usagef("--run: %w", err)
	}
	report, err := runs.FindRun(ctx, archive, run)
	if err != nil {
		return err
	}
	if report == nil {
		return usagef("this archive has no run %s; `coldgraph status` lists the last ones", run)
	}
	return a.result(report, func(w io.Writer) { render.StoredReport(w, report, zone) })
}

func (a *app) showStatus(ctx context.Context, archive *elastic.Archive, zone *time.Location) error {
	coverage, err := rangeread.ReadCoverage(ctx, archive, zone)
	if err != nil {
		return err
	}
	reports, err := runs.Runs(ctx, archive, listedRuns)
	if err != nil {
		return err
	}
	status := struct {
		rangeread.Coverage
		Runs []runs.Report `json:"runs"`
	}{coverage, append([]runs.Report{}, reports...)}
	return a.result(status, func(w io.Writer) {
		render.Coverage(w, archive.Names(), coverage, zone)
		render.RunList(w, reports, zone)
	})
}
