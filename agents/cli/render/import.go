package render

import (
	"io"
	"strings"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/words"
)

// ImportReport writes the report of an import, or of its dry run.
func ImportReport(w io.Writer, report *runs.Report) {
	imported := report.Import
	columns := []countColumn{readColumn}
	if report.Run == 0 { // A dry run has no id.
		Line(w, "Dry run: nothing was written.")
	} else {
		Line(w, "Run %s, an import: %s", report.Run, stateAndDuration(report))
		columns = append(columns, writtenColumn, unchangedColumn)
	}
	upgradeCounts(w, report.Upgrade)
	Line(w, "Old indices: %s\n", strings.Join(sortedKeys(imported.Indices), ", "))
	countTable(w, report, columns...)

	Line(w, "\nFor snapshots: %s.", words.Counted(int64(len(imported.Indexes)), "index definition"))
	if report.ContextNodes > 0 {
		Line(w, "Neighbours that were never archived: %s from the source, and %s with only a uuid and a time.",
			report.ContextNodes-imported.Placeholders, imported.Placeholders)
	}
	if imported.Superseded > 0 {
		Line(w, "Counted as unchanged, because the archive has a later copy: %s.",
			words.Counted(imported.Superseded, "document"))
	}
	if leftOut := LeftOutOfImport(report); leftOut > 0 {
		Line(w, "\nLeft out: %s.", words.Counted(leftOut, "item"))
	}
	for _, problem := range imported.Problems {
		Line(w, "  %s", problem)
	}
}

// LeftOutOfImport counts the documents and index definitions that an import could not read or store.
func LeftOutOfImport(report *runs.Report) int64 {
	return report.Incomplete() + report.Import.UnreadableIndexes
}
