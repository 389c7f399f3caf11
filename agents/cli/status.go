package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// maxListedRuns is how many of the last runs status lists.
const maxListedRuns = 10

type statusOptions struct {
	run      string
	runGiven bool // An empty --run is an error, and not the same as none.
}

// A statusResult is what `status --json` prints.
type statusResult struct {
	rangeread.Coverage
	Runs []runs.Report `json:"runs"`
}

func newStatusCommand(p *program) *cobra.Command {
	var options statusOptions
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what the archive holds and the last runs, or one run's receipt",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.runGiven = command.Flags().Changed("run")
			return runStatus(command.Context(), p, options)
		},
	}
	command.Flags().StringVar(&options.run, "run", "", "show the receipt of this `run`")
	return command
}

func runStatus(ctx context.Context, p *program, options statusOptions) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	if options.runGiven {
		return printRunReport(ctx, p, archive, options.run, settings.Zone())
	}
	return printOverview(ctx, p, archive, settings.Zone())
}

func printRunReport(
	ctx context.Context, p *program, archive archival.Archive, runFlag string, zone *time.Location,
) error {
	run, err := format.ParseRunID(runFlag)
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
	return p.printResult(report, func(w io.Writer) { render.StoredReport(w, report, zone) })
}

func printOverview(ctx context.Context, p *program, archive archival.Archive, zone *time.Location) error {
	coverage, err := rangeread.ReadCoverage(ctx, archive, zone)
	if err != nil {
		return err
	}
	reports, err := runs.Runs(ctx, archive, maxListedRuns)
	if err != nil {
		return err
	}
	if reports == nil {
		reports = []runs.Report{} // The JSON has [], and never null.
	}
	return p.printResult(statusResult{Coverage: coverage, Runs: reports}, func(w io.Writer) {
		render.Coverage(w, archive.Names(), coverage, zone)
		render.RunList(w, reports, zone)
	})
}
