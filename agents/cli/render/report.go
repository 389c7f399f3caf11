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
		if report.Restore.Gap == nil {
			restoreCounts(w, report.Restore, "Restored", zone)
		}
	case runs.KindArchive:
		reportHeading(w, report, zone)
		archiveCounts(w, report)
		keptReasons(w, "Due, but kept in the source:", report.KeptCounts)
		exemptions(w, report.ExemptByLabel())
		problemExamples(w, report.Problems)
		sideEffects(w, "The nodes that stay have lost these relationships:", report.SideEffects)
		contextCounts(w, report)
		applicationChanges(w, report)
		runBackups(w, report.Backups)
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
	if report.Recopied > 0 {
		Line(w, "\nThe purge wrote %s again, for what had expired, had changed or was damaged.",
			words.Counted(report.Recopied, "document"))
	}
}

func contextCounts(w io.Writer, report *runs.Report) {
	if len(report.Labels)+len(report.Types) == 0 {
		return // A run with nothing due skips the context.
	}
	contextTable(w, "Context, which was copied too and stays in the source:", report.Context, report.Basis.LeaveOut)
	if report.ContextNodes > 0 {
		Line(w, "\nOf the context and the other neighbours, the run wrote %s. The archive had the rest already.",
			words.Counted(report.ContextNodes, "node"))
	}
}

// applicationChanges writes what a run found gone of that which earlier runs had copied.
func applicationChanges(w io.Writer, report *runs.Report) {
	if deleted := report.DeletedByApplication; deleted.Total() > 0 {
		Line(w, "\nDeleted by the application since they were copied: %s.", deleted)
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

func nextStep(w io.Writer, report *runs.Report) {
	switch {
	case report.Deleted().Total() > 0:
		Line(w, "\nNeo4j's files do not shrink: new data reuses the space. "+
			"To get the disk back, rebuild the store with")
		Line(w, "`neo4j-admin database copy` (Enterprise) or an export and import; "+
			"the next run then asks for --new-store.")
		Line(w, "To undo this run: coldgraph restore --run %s", report.Run)
	case report.Due() > 0 && !report.Delete && report.State == runs.Finished:
		Line(w, "\nThe source is unchanged. `coldgraph plan` shows what --delete would do.")
	}
}
