package render

import (
	"io"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

// ArchiveResult writes how a run of the archive command ended, and what to do next.
func ArchiveResult(w io.Writer, report *runs.Report, zone *time.Location) {
	if report.Run == 0 {
		Line(w, "The run was refused. Nothing was copied or deleted.")
		return
	}
	runReport(w, report, zone)
	nextStep(w, report)
}

// StoredReport writes the report of an earlier run of any kind, and the error that stopped it.
func StoredReport(w io.Writer, report *runs.Report, zone *time.Location) {
	runReport(w, report, zone)
	if report.Error != "" {
		Line(w, "\n%s", report.Error)
	}
}

func runReport(w io.Writer, report *runs.Report, zone *time.Location) {
	switch report.Kind() {
	case runs.KindImport:
		ImportReport(w, report)
	case runs.KindRestore:
		reportHeading(w, report, zone)
		Line(w, "A restore of %s.", report.Restore.Selection)
		restoreCounts(w, report.Restore, "Restored", zone)
	case runs.KindArchive:
		reportHeading(w, report, zone)
		archiveCounts(w, report)
		applicationChanges(w, report)
		problemExamples(w, report.Problems)
	}
}

func reportHeading(w io.Writer, report *runs.Report, zone *time.Location) {
	if report.Cutoff.IsZero() {
		Line(w, "Run %s: %s", report.Run, stateAndDuration(report))
	} else {
		Line(w, "Run %s, cutoff %s: %s", report.Run, when.Describe(report.Cutoff, zone), stateAndDuration(report))
	}
	for _, caveat := range report.Caveats() {
		Line(w, "%s", caveat)
	}
}

func upgradeCounts(w io.Writer, upgrade *runs.UpgradeReport) {
	if upgrade != nil {
		Line(w, "%s", upgrade.String())
	}
}

// stateAndDuration gives "running" or "finished in 2.5s".
func stateAndDuration(report *runs.Report) string {
	if report.Finished.IsZero() {
		return string(report.State)
	}
	duration := report.Finished.Sub(report.Started).Round(100 * time.Millisecond)
	return string(report.State) + " in " + duration.String()
}

func archiveCounts(w io.Writer, report *runs.Report) {
	if len(report.Labels)+len(report.Types) == 0 {
		if report.State == runs.Finished && !report.Cutoff.IsZero() {
			Line(w, "Nothing was due.")
		}
		return
	}
	BlankLine(w)
	countTable(w, report, dueColumn, writtenColumn, unchangedColumn)
	contextTable(w, "Context, which was copied too and stays in the source:", report.Context, report.Basis.LeaveOut)
	if report.ContextNodes > 0 {
		Line(w, "\nWritten as context or as neighbours, being new or changed: %s.",
			words.Counted(report.ContextNodes, "node"))
	}
	if report.Recopied > 0 {
		Line(w, "Written again before deleting, having changed or been damaged since the copy: %s.",
			words.Counted(report.Recopied, "document"))
	}
	if len(report.KeptReasons) > 0 {
		Line(w, "\nKept in the source:")
		for _, reason := range sortedKeys(report.KeptReasons) {
			Line(w, "  %s: %s", report.KeptReasons[reason], reason.Explain())
		}
	}
}

// applicationChanges writes what a run found gone of that which earlier runs had copied.
func applicationChanges(w io.Writer, report *runs.Report) {
	if deleted := report.DeletedByApplication; deleted.Total() > 0 {
		Line(w, "\nDeleted by the application since they were copied: %s and %s.",
			words.Counted(deleted.Nodes, "node"), words.Counted(deleted.Relationships, "relationship"))
	}
	if len(report.Replaced) == 0 {
		return
	}
	Line(w, "Some of those nodes may only have been edited, and are then in the archive twice. "+
		"A key under archive.keys settles that from now on:")
	for _, label := range sortedKeys(report.Replaced) {
		Line(w, "  %s: %s", format.LabelName(label), words.Counted(report.Replaced[label], "node"))
	}
}

// problemExamples writes the entities that a run or a plan could not handle, grouped by reason.
func problemExamples(w io.Writer, problems []runs.Problem) {
	byReason := map[runs.Reason][]runs.Problem{}
	for _, problem := range problems {
		byReason[problem.Reason] = append(byReason[problem.Reason], problem)
	}
	for _, reason := range sortedKeys(byReason) {
		outcome := "Only in the archive"
		if reason.Stays() {
			outcome = "Stays in the source"
		}
		Line(w, "\n%s, %s: %s. For example:", outcome, reason, reason.Explain())
		for _, problem := range byReason[reason] {
			Line(w, "  %s %s %s  %s",
				format.LabelName(problem.Name), problem.Noun(), sourceID(problem.ID), problem.Detail)
		}
		if reason == runs.Unreadable {
			Line(w, "  Mend the values, or give the rule a `format`, a `unit` or an `earliest` that reads them.")
		}
	}
}

func nextStep(w io.Writer, report *runs.Report) {
	due := report.Nodes.Due + report.Relationships.Due
	deleted := report.Nodes.Deleted + report.Relationships.Deleted
	switch {
	case deleted > 0:
		Line(w, "\nNeo4j's files do not shrink: new data reuses the space. "+
			"To get the disk back, rebuild the store with")
		Line(w, "`neo4j-admin database copy` (Enterprise) or an export and import; "+
			"the next run then asks for --new-store.")
		Line(w, "To undo this run: coldgraph restore --run %s", report.Run)
	case due > 0 && !report.Delete && report.State == runs.Finished:
		Line(w, "\nThe source is unchanged. `coldgraph plan` shows what --delete would do.")
	}
}
