package render

import (
	"io"
	"maps"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/words"
)

// The sections in this file are the same in a plan and in the report of the run that follows it.

// keptReasons writes why due entities stay, and which setting changes that.
func keptReasons(w io.Writer, title string, kept runs.KeptCounts) {
	if len(kept.KeptReasons) == 0 {
		return
	}
	Line(w, "\n%s", title)
	for _, reason := range kept.Reasons() {
		Line(w, "  %s: %s (%s)", kept.Describe(reason), reason.Explain(), reason)
		if breakdown := kept.KeptFor[reason]; breakdown != nil {
			Line(w, "    %s", byLabelAndType(*breakdown))
		}
		// The hint for any other reason stands with its examples.
		if reason.ByDesign() && reason.Hint() != "" {
			Line(w, "    %s", reason.Hint())
		}
	}
}

// byLabelAndType gives "Order 7, Line 3; BY 10".
func byLabelAndType(counts runs.Breakdown) string {
	labels := maps.Clone(counts.Labels)
	if count, hasUnlabelled := labels[""]; hasUnlabelled {
		delete(labels, "")
		labels[format.LabelName("")] = count
	}
	separator := ""
	if len(labels) > 0 && len(counts.Types) > 0 {
		separator = "; "
	}
	return words.ByName(labels) + separator + words.ByName(counts.Types)
}

// exemptions writes what is old enough, and yet not due.
func exemptions(w io.Writer, exempt runs.Breakdown) {
	if exempt.Total() > 0 {
		Line(w, "\nOld enough, but in use by a rule's `unless` or `last_used`, and so not due: %s (%s).",
			exempt.Brief(), byLabelAndType(exempt))
	}
}

// sideEffects writes a row for each label and type of which the nodes that stay lose relationships.
func sideEffects(w io.Writer, title string, effects runs.SideEffects) {
	if len(effects.Lost) == 0 {
		return
	}
	Line(w, "\n%s\n", title)
	var table Table
	table.AddRow("Label", "Type", "Relationships lost", "Nodes left without any")
	for _, label := range sortedKeys(effects.Lost) {
		for i, name := range sortedKeys(effects.Lost[label]) {
			if lost := effects.Lost[label][name]; i == 0 {
				table.AddRow(format.LabelName(label), name, lost, effects.Isolated[label])
			} else {
				table.AddRow("", name, lost, "")
			}
		}
	}
	table.Print(w)
}

// problemExamples writes the entities that a run or a plan could not handle, grouped by reason.
func problemExamples(w io.Writer, problems []runs.Problem) {
	byReason := map[runs.Reason][]runs.Problem{}
	for _, problem := range problems {
		byReason[problem.Reason] = append(byReason[problem.Reason], problem)
	}
	for _, reason := range sortedKeys(byReason) {
		place := "Only in the archive"
		if reason.Stays() {
			place = "In the source"
		}
		Line(w, "\n%s, %s (%s). For example:", place, reason.Explain(), reason)
		for _, problem := range byReason[reason] {
			if problem.Detail == "" {
				Line(w, "  %s", problem.Entity())
			} else {
				Line(w, "  %s: %s", problem.Entity(), problem.Detail)
			}
		}
		if hint := reason.Hint(); hint != "" {
			Line(w, "  %s", hint)
		}
	}
}
