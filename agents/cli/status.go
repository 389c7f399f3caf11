package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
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
	return a.result(report, func(w io.Writer) {
		describeReport(w, report, zone)
		if report.Error != "" {
			say(w, "\n%s", report.Error)
		}
	})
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
		describeCoverage(w, archive.Names(), coverage, zone)
		describeRuns(w, reports, zone)
	})
}

func describeCoverage(w io.Writer, prefix format.Names, coverage rangeread.Coverage, zone *time.Location) {
	if coverage.Nodes+coverage.Relationships == 0 {
		say(w, "The archive %s is empty. `coldgraph plan` shows what is due, and `coldgraph archive` copies it.", prefix)
		return
	}
	say(w, "The archive %s holds %s, %s and %s, from %s.\n", prefix, counted(coverage.Nodes, "node"),
		counted(coverage.Relationships, "relationship"), counted(coverage.ContextNodes, "context node"), coverage.Days(zone).Describe(zone))
	rows := [][]any{append([]any{"", "Total"}, anySlice(strings.Fields("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"))...)}
	for _, label := range slices.Sorted(maps.Keys(coverage.Labels)) {
		rows = append(rows, yearRows(format.LabelName(label), coverage.Labels[label])...)
	}
	for _, kind := range slices.Sorted(maps.Keys(coverage.Types)) {
		rows = append(rows, yearRows("-["+kind+"]->", coverage.Types[kind])...)
	}
	table(w, rows)
}

func anySlice(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}

// yearRows gives a label's total, and a row of months for each year.
func yearRows(name string, tally archival.MonthlyCounts) [][]any {
	rows := [][]any{append([]any{name, tally.Count}, anySlice(make([]string, 12))...)}
	years := map[string]bool{}
	for month := range tally.Months {
		years[month[:len(month)-len("-01")]] = true
	}
	for _, year := range slices.Sorted(maps.Keys(years)) {
		row, total := []any{"  " + year, nil}, int64(0)
		for month := range 12 {
			count := tally.Months[fmt.Sprintf("%s-%02d", year, month+1)]
			row, total = append(row, count), total+count
		}
		row[1] = total
		rows = append(rows, row)
	}
	return rows
}

func describeRuns(w io.Writer, reports []runs.Report, zone *time.Location) {
	if len(reports) == 0 {
		return
	}
	say(w, "\nThe last runs, in nodes and relationships together. `coldgraph status --run RUN` shows one's receipt.\n")
	rows := [][]any{{"Run", "State", "Cutoff", "Due", "Written", "Deleted", "Kept"}}
	for _, run := range reports {
		state, cutoff, n, r := string(run.State), "", run.Nodes, run.Relationships
		if run.Progress.Phase != "" {
			state = fmt.Sprintf("%s, %d%%", run.Progress.Phase, int(run.Progress.Fraction()*100))
		}
		if unsettled := run.Unsettled.Total(); unsettled > 0 {
			state += ", " + cell(unsettled) + " unsettled"
		}
		if !run.Cutoff.IsZero() {
			cutoff = when.Describe(run.Cutoff, zone)
		}
		if run.Restore != nil {
			cutoff = "(restored " + cell(run.Restore.Nodes.Restored+run.Restore.Relationships.Restored) + ")"
		}
		rows = append(rows, []any{run.Run, state, cutoff, n.Due + r.Due, n.Written + r.Written, n.Deleted + r.Deleted, n.Kept + r.Kept})
	}
	table(w, rows)
	if waiting := reports[0].Progress.Waiting; waiting != "" {
		say(w, "\nRun %s is held up: %s.", reports[0].Run, waiting)
	}
}
