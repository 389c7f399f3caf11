package loss

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// NoteOlderBackup records what an archive lacks because it has come back from a backup that is not the newest. That
// loss is open, so ranges do not pass for whole, and the later backups are kept. It may be called again.
func NoteOlderBackup(
	ctx context.Context, archive archival.Archive, recovery runs.Recovery, newest archival.State,
) error {
	backup := recovery.Backup
	inNewest, err := loadRecord(ctx, newest)
	if err != nil {
		return err
	}
	// The newest backup may itself descend from an older one. Their names sort by time.
	lacking := inNewest.Losses.where(func(l Loss) bool { return l.Backup >= backup })

	later, err := runsAfterBackup(ctx, archive, newest)
	if err != nil {
		return err
	}
	if lost := timedDocumentsOf(archive.Names(), later); lost.Count > 0 {
		lost.Backup = backup
		lost.KeptIn = recovery.Newest
		lacking = append(lacking, lost)
	}
	return archival.Update(ctx, archive, recordID, "", func(stored *record) bool {
		stored.Losses = append(stored.Losses.where(func(l Loss) bool { return l.Backup < backup }), lacking...)
		return len(lacking) > 0
	})
}

// KeptInBackup returns a backup that has what the archive lacks since it went back to an older one. It is empty if
// there is no such loss, or if that was accepted.
func KeptInBackup(ctx context.Context, state archival.State) (string, error) {
	stored, err := loadRecord(ctx, state)
	if open := stored.Losses.With(Open); len(open) > 0 {
		return open[0].KeptIn, err
	}
	return "", err
}

// runsAfterBackup returns the runs whose copies the restored archive lacks, up to the last that purged. The source
// still has what later ones copied.
func runsAfterBackup(ctx context.Context, restored, newest archival.State) ([]runs.Report, error) {
	known, filed, err := runs.AllRuns(ctx, restored)
	if err != nil {
		return nil, err
	}
	all, _, err := runs.AllRuns(ctx, newest)
	if err != nil {
		return nil, err
	}
	var lastPurge format.RunID
	for _, report := range all {
		if report.Kind() == runs.KindArchive && report.Deleted().Total() > 0 {
			lastPurge = max(lastPurge, report.Run)
		}
	}
	return slices.DeleteFunc(all, func(report runs.Report) bool {
		unfinished := runs.Lookup(known[filed:], report.Run)
		isKnown := runs.Lookup(known[:filed], report.Run) != nil || (unfinished != nil && unfinished.HasCopied())
		return isKnown || report.Kind() != runs.KindArchive || report.Run > lastPurge
	}), nil
}

// timedDocumentsOf leaves out the context, which the next run copies as it is by then.
func timedDocumentsOf(names format.Names, reports []runs.Report) Loss {
	lost := Loss{Kind: format.KindNode, Months: Months{}}
	for _, report := range reports {
		for index, written := range report.Documents {
			months := monthsOf(names.KindOf(index), written)
			lost.Count += written.Count - months[timeless]
			delete(months, timeless)
			lost.Months.add(months)
		}
	}
	return lost
}
