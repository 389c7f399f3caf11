package cli

import (
	"io"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
)

// describeReport prints a run's receipt.
func describeReport(w io.Writer, report *runs.Report, zone *time.Location) {
	if report.Import != nil {
		describeImport(w, report)
		return
	}
	took := ""
	if !report.Finished.IsZero() {
		took = " in " + report.Finished.Sub(report.Started).Round(100*time.Millisecond).String()
	}
	if report.Cutoff.IsZero() {
		say(w, "Run %s: %s%s", report.Run, report.State, took)
	} else {
		say(w, "Run %s, cutoff %s: %s%s", report.Run, when.Describe(report.Cutoff, zone), report.State, took)
	}
	for _, caveat := range report.Caveats() {
		say(w, "%s", caveat)
	}
	if report.Restore != nil {
		say(w, "A restore of %s.", report.Restore.Selection)
		describeRestored(w, report.Restore, "Restored", zone)
		return
	}
	if len(report.Labels)+len(report.Types) == 0 {
		if report.State == runs.Finished && !report.Cutoff.IsZero() {
			say(w, "Nothing was due.")
		}
		describeProblems(w, report.Problems)
		return
	}
	say(w, "")
	table(w, countRows(report))
	if report.ContextNodes > 0 {
		say(w, "\nAlso written as context, being far ends that are not due: %s.", counted(report.ContextNodes, "node"))
	}
	if report.Recopied > 0 {
		say(w, "Written again before deleting, having changed or been damaged since the copy: %s.", counted(report.Recopied, "document"))
	}
	if len(report.KeptReasons) > 0 {
		say(w, "\nKept in the source:")
		for _, reason := range slices.Sorted(maps.Keys(report.KeptReasons)) {
			say(w, "  %s: %s", report.KeptReasons[reason], reason.Explain())
		}
	}
	describeProblems(w, report.Problems)
}

// countRows leaves out the columns that say nothing.
func countRows(report *runs.Report) [][]any {
	columns := []struct {
		title  string
		always bool
		of     func(runs.Counts) int64
	}{
		{"Due", true, func(c runs.Counts) int64 { return c.Due }},
		{"Written", true, func(c runs.Counts) int64 { return c.Written }},
		{"Unchanged", true, func(c runs.Counts) int64 { return c.Unchanged }},
		{"Not archivable", false, func(c runs.Counts) int64 { return c.NotArchivable }},
		{"Unreadable", false, func(c runs.Counts) int64 { return c.Unreadable }},
		{"Deleted", report.Delete, func(c runs.Counts) int64 { return c.Deleted }},
		{"Kept", report.Delete, func(c runs.Counts) int64 { return c.Kept }},
		{"Vanished", false, func(c runs.Counts) int64 { return c.Vanished }},
		{"Put back", false, func(c runs.Counts) int64 { return c.PutBack }},
	}
	names, counts := namedRows(report.Nodes, report.Labels, report.Relationships, report.Types)
	rows := [][]any{{""}}
	for _, name := range names {
		rows = append(rows, []any{name})
	}
	for _, column := range columns {
		if column.always || column.of(report.Nodes)+column.of(report.Relationships) > 0 {
			rows[0] = append(rows[0], column.title)
			for i, count := range counts {
				rows[i+1] = append(rows[i+1], column.of(count))
			}
		}
	}
	return rows
}

// namedRows lists all nodes and each label, and then all relationships and each type.
func namedRows[T any](nodes T, labels map[string]*T, relationships T, types map[string]*T) (names []string, values []T) {
	add := func(title string, total T, parts map[string]*T) {
		names, values = append(names, title), append(values, total)
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			names, values = append(names, "  "+format.LabelName(name)), append(values, *parts[name])
		}
	}
	add("Nodes", nodes, labels)
	add("Relationships", relationships, types)
	return names, values
}

func describeProblems(w io.Writer, problems []runs.Problem) {
	byReason := map[runs.Reason][]runs.Problem{}
	for _, problem := range problems {
		byReason[problem.Reason] = append(byReason[problem.Reason], problem)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		say(w, "\n%s, %s: %s. For example:", either(reason.Stays(), "Stays in the source", "Only in the archive"), reason, reason.Explain())
		for _, problem := range byReason[reason] {
			say(w, "  %s %s %s  %s", format.LabelName(problem.Name), problem.Noun(), int(problem.ID), problem.Detail)
		}
		if reason == runs.Unreadable {
			say(w, "  Mend the values, or give the rule a `format`, a `unit` or an `earliest` that reads them.")
		}
	}
}

// describeImport prints an import's receipt. A dry run has no id.
func describeImport(w io.Writer, report *runs.Report) {
	imported, rows := report.Import, countRows(report)
	if rows[0][1] = "Read"; report.Run == 0 {
		say(w, "Dry run: nothing was written.")
		for i, row := range rows {
			rows[i] = slices.Delete(row, 2, 4) // written and unchanged
		}
	} else if report.Finished.IsZero() {
		say(w, "Run %s, an import: %s", report.Run, report.State)
	} else {
		say(w, "Run %s, an import: %s in %s", report.Run, report.State, report.Finished.Sub(report.Started).Round(100*time.Millisecond))
	}
	indices := slices.Sorted(maps.Keys(imported.Indices))
	say(w, "Old indices: %s\n", firstOf(indices, len(indices)))
	table(w, rows)
	say(w, "\nFor snapshots: %s.", counted(int64(len(imported.Indexes)), "index definition"))
	if report.ContextNodes > 0 {
		say(w, "Far ends that were never archived: %s from the source, and %s with only a uuid and a time.",
			report.ContextNodes-imported.Placeholders, imported.Placeholders)
	}
	if imported.Superseded > 0 {
		say(w, "Counted as unchanged, because the archive has a later copy: %s.", counted(imported.Superseded, "document"))
	}
	if left := leftOut(report); left > 0 {
		say(w, "\nLeft out: %s.", counted(left, "item"))
	}
	for _, problem := range imported.Problems {
		say(w, "  %s", problem)
	}
}

func leftOut(report *runs.Report) int64 {
	return report.Incomplete() + report.Import.UnreadableIndexes
}
