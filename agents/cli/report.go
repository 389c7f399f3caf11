package cli

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
)

// describeReport prints a run's receipt.
func describeReport(w io.Writer, report *archival.Report, zone *time.Location) {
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
	if report.Restore != nil {
		say(w, "A restore of %s.", report.Restore.Selection)
		describeRestored(w, report.Restore, "Restored", zone)
		return
	}
	if len(report.Labels)+len(report.Types) == 0 {
		if report.State == archival.Finished {
			say(w, "Nothing was due.")
		}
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
func countRows(report *archival.Report) [][]any {
	columns := []struct {
		title  string
		always bool
		of     func(archival.Counts) int64
	}{
		{"Due", true, func(c archival.Counts) int64 { return c.Due }},
		{"Written", true, func(c archival.Counts) int64 { return c.Written }},
		{"Unchanged", true, func(c archival.Counts) int64 { return c.Unchanged }},
		{"Not archivable", false, func(c archival.Counts) int64 { return c.NotArchivable }},
		{"Unreadable", false, func(c archival.Counts) int64 { return c.Unreadable }},
		{"Deleted", report.Delete, func(c archival.Counts) int64 { return c.Deleted }},
		{"Kept", report.Delete, func(c archival.Counts) int64 { return c.Kept }},
		{"Vanished", false, func(c archival.Counts) int64 { return c.Vanished }},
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
			names, values = append(names, "  "+labelName(name)), append(values, *parts[name])
		}
	}
	add("Nodes", nodes, labels)
	add("Relationships", relationships, types)
	return names, values
}

func labelName(label string) string { return cmp.Or(label, "(no label)") }

func describeProblems(w io.Writer, problems []archival.Problem) {
	byReason := map[archival.Reason][]archival.Problem{}
	for _, problem := range problems {
		byReason[problem.Reason] = append(byReason[problem.Reason], problem)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		say(w, "\nStays in the source, %s: %s. For example:", reason, reason.Explain())
		for _, problem := range byReason[reason] {
			kind := "node"
			if problem.Kind == format.Link {
				kind = "relationship"
			}
			say(w, "  %s %s %s  %s", labelName(problem.Name), kind, int(problem.ID), problem.Detail)
		}
		if reason == archival.Unreadable {
			say(w, "  Mend the values, or give the rule a `format`, a `unit` or an `earliest` that reads them.")
		}
	}
}
