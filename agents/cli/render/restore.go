package render

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

// maxDeletedExamples is how many of the entities that the application deleted are named.
const maxDeletedExamples = 5

// A RestoreResult is the outcome of the restore command, whether it wrote to the source, to the database of --into, or
// nowhere. It is also what --json prints.
type RestoreResult struct {
	Run      format.RunID `json:"run"` // empty for --dry-run and --into
	State    runs.State   `json:"state"`
	DryRun   bool         `json:"dry_run"`
	Into     string       `json:"into,omitempty"`
	Database string       `json:"database"`
	runs.RestoreReport
	RelationshipsLeftOut int64            `json:"links_left_out"`
	LeftOutByType        map[string]int64 `json:"links_left_out_by_type,omitempty"`
	Indexes              int              `json:"indexes"`
	Warnings             []string         `json:"warnings"`
	// Upgrade is set if the restore first upgraded the archive from format 1.
	Upgrade *runs.UpgradeReport `json:"upgrade,omitempty"`
}

// Restore writes what a restore did or, after a dry run, would do.
func Restore(w io.Writer, result *RestoreResult, zone *time.Location) {
	target := "the database " + result.Database
	if result.Into != "" {
		target += " at " + result.Into
	}
	restoredTitle := "Restored"
	switch {
	case result.DryRun:
		restoredTitle = "To restore"
		Line(w, "This would restore %s. Nothing has been written to %s.", result.Selection, target)
	case result.Into != "":
		Line(w, "Loaded %s into %s, and verified it. Indexes and constraints: %s.",
			result.Selection, target, result.Indexes)
	default:
		Line(w, "Run %s: %s. It restores %s, into %s.", result.Run, result.State, result.Selection, target)
	}
	upgradeCounts(w, result.Upgrade)
	restoreCounts(w, &result.RestoreReport, restoredTitle, zone)
	if result.RelationshipsLeftOut > 0 {
		Line(w, "\nLeft out: %s.", leftOut(result.RelationshipsLeftOut, result.LeftOutByType))
	}
	for _, warning := range result.Warnings {
		Line(w, "\nWarning: %s.", warning)
	}
}

// restoreCounts writes a restore's table, and examples of what it did not restore.
func restoreCounts(w io.Writer, report *runs.RestoreReport, restoredTitle string, zone *time.Location) {
	nodes := report.Nodes
	relationships := report.Relationships
	var table Table
	table.AddRow("", restoredTitle, "Already there", "Deleted by the application", "In conflict")
	table.AddRow("Nodes", nodes.Restored, nodes.Live, nodes.Deleted, nodes.Conflicts)
	table.AddRow("Relationships",
		relationships.Restored, relationships.Live, relationships.Deleted, relationships.Conflicts)
	BlankLine(w)
	table.Print(w)

	if report.BroughtAlong > 0 {
		Line(w, "\nThat includes %s from outside the selection, which those relationships need as their ends.",
			words.Counted(report.BroughtAlong, "node"))
	}
	if len(report.Deleted) > 0 {
		Line(w, "\nWhat the application deleted after it was copied stays in the archive, "+
			"unless you pass --include-deleted. For example:")
		for _, entity := range report.Deleted[:min(len(report.Deleted), maxDeletedExamples)] {
			Line(w, "  %s", entity.Name)
		}
	}
	if len(report.Conflicts) > 0 {
		conflicts(w, report)
	}
	if !report.ProtectedUntil.IsZero() && nodes.Restored+relationships.Restored > 0 {
		Line(w, "\nUntil %s, no purge deletes what was restored. --hold changes that.",
			when.Describe(report.ProtectedUntil, zone))
	}
}

// conflicts names the examples, and after each run of them with the same hint says what mends them.
func conflicts(w io.Writer, report *runs.RestoreReport) {
	Line(w, "\nIn conflict, and so only in the archive: %s. For example:", report.InConflict().Brief())
	examples := slices.Clone(report.Conflicts)
	slices.SortStableFunc(examples, func(a, b runs.Unrestored) int { return cmp.Compare(a.Hint, b.Hint) })
	for i, entity := range examples {
		Line(w, "  %s: %s", entity.Name, entity.Reason)
		isLastWithHint := i+1 == len(examples) || examples[i+1].Hint != entity.Hint
		if isLastWithHint && entity.Hint != "" {
			Line(w, "    %s", entity.Hint)
		}
	}
}
