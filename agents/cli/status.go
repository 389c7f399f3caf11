package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// maxListedRuns is how many of the last runs status lists.
const maxListedRuns = 10

type statusOptions struct {
	run     string
	removal string

	// given reports whether a flag was on the command line. An empty one is an error, and not the same as none.
	given func(flag string) bool
}

// A statusResult is what `status --json` prints.
type statusResult struct {
	rangeread.Coverage
	Runs       []runs.Report      `json:"runs"`
	Removals   []lifecycle.Record `json:"removals"`
	LegalHolds legalhold.Holds    `json:"legal_holds"`
}

func newStatusCommand(p *program) *cobra.Command {
	var options statusOptions
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what the archive holds and the last runs, or one run's receipt",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runStatus(command.Context(), p, options)
		},
	}
	command.Flags().StringVar(&options.run, "run", "", "show the receipt of this `run`")
	command.Flags().StringVar(&options.removal, "removal", "",
		"show the record of the erasure or expiry with this `id`")
	command.MarkFlagsMutuallyExclusive("run", "removal")
	options.given = command.Flags().Changed
	return command
}

func runStatus(ctx context.Context, p *program, options statusOptions) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	if options.given("removal") {
		return printRemoval(ctx, p, archive, options.removal, settings.Zone())
	}
	if options.given("run") {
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

func printRemoval(
	ctx context.Context, p *program, archive archival.Archive, removalFlag string, zone *time.Location,
) error {
	id, _ := format.ParseRunID(removalFlag) // What is no id finds no record.
	record, err := lifecycle.FindRecord(ctx, archive, id)
	if err != nil {
		return err
	}
	if record == nil {
		return usagef("this archive has no erasure or expiry %.40q; "+
			"`coldgraph status` lists the last ones", removalFlag)
	}
	return p.printResult(record, func(w io.Writer) { render.Removal(w, record, zone) })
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
	removals, err := lifecycle.Records(ctx, archive, maxListedRuns)
	if err != nil {
		return err
	}
	holds, err := legalhold.Load(ctx, archive)
	if err != nil {
		return err
	}
	result := statusResult{Coverage: coverage, Runs: reports, Removals: removals, LegalHolds: holds.InForce()}
	return p.printResult(result, func(w io.Writer) {
		render.Coverage(w, archive.Names(), coverage, zone)
		render.RunList(w, reports, zone)
		render.RemovalList(w, removals, zone)
		if len(result.LegalHolds) > 0 {
			render.Line(w, "\nThe legal holds in force:\n")
			render.LegalHolds(w, result.LegalHolds, zone)
		}
	})
}
