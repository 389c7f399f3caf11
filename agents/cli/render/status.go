package render

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

var monthHeadings = []any{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}

// Coverage writes what an archive holds, by label or type and by month.
func Coverage(w io.Writer, prefix format.Names, coverage rangeread.Coverage, zone *time.Location) {
	if coverage.Nodes+coverage.Relationships == 0 {
		Line(w, "The archive %s is empty. `coldgraph plan` shows what is due, and `coldgraph archive` copies it.",
			prefix)
		Line(w, "If it was lost, `coldgraph backup restore` brings it back instead.")
		return
	}
	Line(w, "The archive %s holds %s, %s and %s, from %s.\n",
		prefix,
		words.Counted(coverage.Nodes, "node"),
		words.Counted(coverage.Relationships, "relationship"),
		words.Counted(coverage.ContextNodes, "context node"),
		coverage.Days(zone).Describe(zone))

	var table Table
	table.AddRow(append([]any{"", "Total"}, monthHeadings...)...)
	for _, label := range sortedKeys(coverage.Labels) {
		addCountsByMonth(&table, format.LabelName(label), coverage.Labels[label])
	}
	for _, relationshipType := range sortedKeys(coverage.Types) {
		addCountsByMonth(&table, "-["+relationshipType+"]->", coverage.Types[relationshipType])
	}
	table.Print(w)
	contextTable(w, "Context, as of run "+coverage.ContextRun.String()+":", coverage.Context, nil)
}

// addCountsByMonth adds a row with the total of a label or a type, and below it a row of months for each year.
func addCountsByMonth(table *Table, name string, counts archival.MonthlyCounts) {
	// A shorter row would end the columns, and the rows below it would be aligned on their own.
	blankMonths := slices.Repeat([]any{""}, len(monthHeadings))
	table.AddRow(append([]any{name, counts.Count}, blankMonths...)...)

	years := map[string]bool{}
	for yearAndMonth := range counts.Months {
		year := yearAndMonth[:len(yearAndMonth)-len("-01")]
		years[year] = true
	}
	for _, year := range sortedKeys(years) {
		var total int64
		var months []any
		for month := time.January; month <= time.December; month++ {
			count := counts.Months[fmt.Sprintf("%s-%02d", year, month)]
			total += count
			months = append(months, count)
		}
		table.AddRow(append([]any{"  " + year, total}, months...)...)
	}
}

// RunList writes a row for each run. The newest must come first.
func RunList(w io.Writer, reports []runs.Report, zone *time.Location) {
	if len(reports) == 0 {
		return
	}
	Line(w, "\nThe last runs, in nodes and relationships together. `coldgraph status --run RUN` shows one's receipt.\n")
	var table Table
	table.AddRow("Run", "State", "Cutoff", "Due", "Written", "Deleted", "Kept")
	for _, report := range reports {
		table.AddRow(report.Run, stateCell(&report), cutoffCell(&report, zone),
			report.Nodes.Due+report.Relationships.Due,
			report.Nodes.Written+report.Relationships.Written,
			report.Nodes.Deleted+report.Relationships.Deleted,
			report.Nodes.Kept+report.Relationships.Kept)
	}
	table.Print(w)

	newest := reports[0]
	if newest.Progress.Waiting != "" {
		Line(w, "\nRun %s is held up: %s.", newest.Run, newest.Progress.Waiting)
	}
}

// stateCell gives a run's state or, while it runs, its progress.
func stateCell(report *runs.Report) string {
	state := string(report.State)
	if report.Progress.Phase != "" {
		state = report.Progress.Phase + ", " + percentDone(report.Progress)
	}
	if unsettled := report.Unsettled.Total(); unsettled > 0 {
		state += ", " + humanize.Comma(unsettled) + " unsettled"
	}
	return state
}

// cutoffCell gives a run's cutoff. A restore has none, so its cell says how much it restored.
func cutoffCell(report *runs.Report, zone *time.Location) string {
	switch {
	case report.Kind() == runs.KindRestore && report.Restore.Gap != nil:
		return "(after a backup)"
	case report.Kind() == runs.KindRestore:
		restored := report.Restore.Nodes.Restored + report.Restore.Relationships.Restored
		return "(restored " + humanize.Comma(restored) + ")"
	case report.Cutoff.IsZero():
		return ""
	default:
		return when.Describe(report.Cutoff, zone)
	}
}
