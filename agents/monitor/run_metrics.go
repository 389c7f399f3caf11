package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// The last successful run is usually among the newest few, so many reports are read only if it is not.
const (
	fewReports  = 5
	manyReports = 1000
)

func isFinished(report runs.Report) bool { return report.State == runs.Finished }

func hasEnded(report runs.Report) bool { return report.State != runs.Running }

// collectRuns writes the metrics of the last successful run, the run in progress, and the last run that has ended.
func collectRuns(ctx context.Context, archive archival.Archive, out metricWriter) error {
	reports, err := recentArchiveRuns(ctx, archive)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(reports, isFinished); i >= 0 {
		ended := reports[i].Finished
		out.gauge("last_success_timestamp_seconds", "When the last successful run ended.", float64(ended.Unix()))
		out.gauge("last_success_age_seconds", "How long ago the last successful run ended.",
			time.Since(ended).Seconds())
	}

	inProgress := len(reports) > 0 && !hasEnded(reports[0])
	out.gauge("run_in_progress", "Whether a run is under way.", oneIf(inProgress))
	if inProgress {
		progress := reports[0].Progress
		out.labelled("phase", progress.Phase).
			gauge("run_progress_ratio", "The share of the current phase that is done.", progress.Fraction())
	}

	// A run in progress is not the last run: its counts start at zero, which would silence every alert on them.
	if i := slices.IndexFunc(reports, hasEnded); i >= 0 {
		writeLastRun(out, reports[i])
	}
	return nil
}

// recentArchiveRuns returns reports, newest first, without those of restores and imports. They reach back to a
// successful run, if there is one within manyReports.
func recentArchiveRuns(ctx context.Context, archive archival.Archive) ([]runs.Report, error) {
	var reports []runs.Report
	for _, limit := range []int{fewReports, manyReports} {
		all, err := runs.Runs(ctx, archive, limit)
		if err != nil {
			return nil, err
		}
		noneOlder := len(all) < limit
		reports = slices.DeleteFunc(all, func(r runs.Report) bool { return r.Kind() != runs.KindArchive })
		if noneOlder || slices.ContainsFunc(reports, isFinished) {
			break
		}
	}
	return reports, nil
}

func writeLastRun(out metricWriter, report runs.Report) {
	for _, state := range []runs.State{runs.Finished, runs.Stopped, runs.Refused, runs.Abandoned} {
		out.labelled("state", string(state)).
			gauge("last_run_state", "How the last run ended.", oneIf(report.State == state))
	}
	writeCounts(out.labelled("kind", "node"), report.Nodes)
	writeCounts(out.labelled("kind", "relationship"), report.Relationships)
	for _, reason := range slices.Sorted(maps.Keys(report.KeptReasons)) {
		kept := report.KeptReasons[reason]
		out.labelled("reason", string(reason)).
			gauge("last_run_kept_by_reason", "Why the last run's purge kept entities.", float64(kept))
	}
	out.gauge("last_run_backup_failed", "Whether the last run could not back up, or not delete old backups.",
		oneIf(report.Backups.Error != ""))
	out.gauge("last_run_incomplete", "What the last run left in the source other than by design.",
		float64(report.Incomplete()))
}

func writeCounts(out metricWriter, counts runs.Counts) {
	backlog := max(0, counts.Due-counts.Deleted-counts.Vanished)
	out.gauge("backlog", "What the last run found due, and left in the source.", float64(backlog))
	out.gauge("last_run_due", "What the last run found due.", float64(counts.Due))
	out.gauge("last_run_written", "What the last run wrote to the archive.", float64(counts.Written))
	out.gauge("last_run_deleted", "What the last run deleted from the source.", float64(counts.Deleted))
	out.gauge("last_run_kept", "What the last run's purge kept in the source.", float64(counts.Kept))
	out.gauge("last_run_unreadable", "What had a time that the last run could not read.", float64(counts.Unreadable))
	out.gauge("last_run_not_archivable", "What the last run could not store exactly.", float64(counts.NotArchivable))
}
