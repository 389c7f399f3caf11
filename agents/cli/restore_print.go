package cli

import (
	"io"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
)

// A restoreResult is what restore prints.
type restoreResult struct {
	Run      format.RunID `json:"run"` // empty for --dry-run and --into
	State    runs.State   `json:"state"`
	DryRun   bool         `json:"dry_run"`
	Into     string       `json:"into,omitempty"`
	Database string       `json:"database"`
	runs.RestoreReport
	LinksLeftOut int64    `json:"links_left_out"`
	Indexes      int      `json:"indexes"`
	Warnings     []string `json:"warnings"`
}

func describeRestoreResult(w io.Writer, r *restoreResult, zone *time.Location) {
	target, column := r.Database, "Restored"
	if r.Into != "" {
		target += " at " + r.Into
	}
	switch {
	case r.DryRun:
		column = "To restore"
		say(w, "A restore of %s into %s. Nothing has been written.", r.Selection, target)
	case r.Into != "":
		say(w, "Loaded %s into %s, and verified it. Indexes and constraints: %s.", r.Selection, target, r.Indexes)
	default:
		say(w, "Run %s, a restore of %s into %s: %s", r.Run, r.Selection, target, r.State)
	}
	describeRestored(w, &r.RestoreReport, column, zone)
	if r.LinksLeftOut > 0 {
		say(w, "\nLeft out: %s to nodes outside the range.", counted(r.LinksLeftOut, "link"))
	}
	for _, warning := range r.Warnings {
		say(w, "\nWarning: %s.", warning)
	}
}

func describeRestored(w io.Writer, r *runs.RestoreReport, column string, zone *time.Location) {
	n, l := r.Nodes, r.Relationships
	say(w, "")
	table(w, [][]any{
		{"", column, "Already there", "Deleted by the application", "In conflict"},
		{"Nodes", n.Restored, n.Live, n.Deleted, n.Conflicts},
		{"Relationships", l.Restored, l.Live, l.Deleted, l.Conflicts},
	})
	if r.BroughtAlong > 0 {
		say(w, "\nAmong them, as ends of those relationships: %s from outside the selection.", counted(r.BroughtAlong, "node"))
	}
	if len(r.Deleted) > 0 {
		say(w, "\nWhat the application deleted after it was copied stays in the archive, unless you pass --include-deleted. For example:")
		for _, entity := range r.Deleted[:min(len(r.Deleted), 5)] {
			say(w, "  %s", entity.Name)
		}
	}
	if len(r.Conflicts) > 0 {
		say(w, "\nIn conflict, and so only in the archive. For example:")
		for _, entity := range r.Conflicts {
			say(w, "  %s: %s", entity.Name, entity.Reason)
		}
	}
	if !r.HeldUntil.IsZero() && n.Restored+l.Restored > 0 {
		say(w, "\nThe purge spares what was restored until %s.", when.Describe(r.HeldUntil, zone))
	}
}
