package render

import (
	"fmt"
	"io"
	"time"

	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/plan"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const backupTimeLayout = "2006-01-02 15:04 MST"

// Copies says in a sentence or two where deleted data will be.
func Copies(copies plan.Copies) string {
	live := fmt.Sprintf("%d copies, on nodes of one Elasticsearch cluster", copies.Live)
	if copies.Live == 1 {
		live = "1 copy, on one Elasticsearch node"
	}
	if copies.Repository == "" {
		return "What is deleted will have " + live + ", and no backup. backup.repository adds one."
	}
	return "What is deleted will have " + live + ", and a backup in the repository " + copies.Repository + "."
}

// BackupList writes a row for each backup. The newest must come first.
func BackupList(w io.Writer, prefix format.Names, repository string, backups []backup.Backup, zone *time.Location) {
	if len(backups) == 0 {
		Line(w, "The repository %s has no backup of the archive %s. `coldgraph backup create` takes one.",
			repository, prefix)
		return
	}
	var table Table
	table.AddRow("Backup", "Taken", "State", "Kept until")
	for _, listed := range backups {
		keptUntil := "the next backup, at least"
		if !listed.Expires.IsZero() {
			keptUntil = listed.Expires.In(zone).Format(backupTimeLayout)
		}
		table.AddRow(listed.Name, listed.Started.In(zone).Format(backupTimeLayout), listed.State, keptUntil)
	}
	table.Print(w)
	for _, listed := range backups {
		if listed.Failure != "" {
			Line(w, "\n%s failed: %s", listed.Name, listed.Failure)
		}
	}
}

// BackupRestorePlan writes what the question before `backup restore` is about.
func BackupRestorePlan(w io.Writer, planned *backup.Plan, zone *time.Location) {
	if planned.Resumes {
		Line(w, "The restore of the backup %s is not finished, and would go on.", planned.Backup)
	} else {
		Line(w, "The backup %s was taken on %s.", planned.Backup, planned.Taken().In(zone).Format(backupTimeLayout))
	}
	if !planned.IsNewest() {
		Line(w, "It is not the newest. What was purged since is only in later backups, such as %s, "+
			"and will count as lost.", planned.Newest)
	}
	Line(w, "What the backup has as due, and the source no longer has, will count as purged.")
}

// BackupRestored writes how `backup restore` ended.
func BackupRestored(w io.Writer, prefix format.Names, result *backup.Result) {
	Line(w, "The archive %s is back from the backup %s.", prefix, result.Backup)
	if result.Backup != result.Newest {
		Line(w, "That is not the newest. What was archived since is only in later backups, such as %s.", result.Newest)
	}
	if result.Gap != nil {
		for _, caveat := range result.Gap.Caveats() {
			Line(w, "%s", caveat)
		}
		Line(w, "Run %s records that.", result.Gap.Run)
	}
	switch {
	case result.Unsettled != "":
		Line(w, "It can be read, and is not settled with the source: %s.", result.Unsettled)
	case result.Gap == nil:
		Line(w, "The source is as that backup knows it.")
	}
	BlankLine(w)
	Verification(w, prefix, result.Verification)
}

func runBackups(w io.Writer, backups runs.BackupReport) {
	if backups.BeforePurge != "" || backups.AfterRun != "" {
		BlankLine(w)
	}
	if backups.BeforePurge != "" {
		Line(w, "Backup before the purge: %s", backups.BeforePurge)
	}
	if backups.AfterRun != "" {
		Line(w, "Backup after the run: %s", backups.AfterRun)
	}
}
