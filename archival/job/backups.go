package job

import (
	"context"
	"log/slog"

	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

func (j Job) keeper() backup.Keeper { return backup.Keeper{Archive: j.Archive, Settings: j.Backup} }

// coverWrites sends all that the run writes through a backup.Cover, until uncover is called.
func (r *run) coverWrites() (uncover func()) {
	if !r.job.keeper().IsOn() {
		return func() {}
	}
	plain := r.job.Archive
	r.cover = r.job.keeper().NewCover(r.session)
	r.job.Archive = r.cover
	r.session.Archive = r.cover
	return func() {
		r.job.Archive = plain
		r.session.Archive = plain
	}
}

// backUp returns once a finished backup holds all that the archive has. Without one, it returns an *archival.Refusal.
// It is cut short like any step that cannot be resumed: by a signal, or by the maximum duration after some headway.
func (r *run) backUp() error {
	if r.cover == nil {
		return nil
	}
	return r.cover.Renew(r.overdue)
}

// backUpForEarlierWork is backUp for a run that deletes before it copies: one that is resumed amid its purge, or that
// finds what another purge has left.
func (r *run) backUpForEarlierWork(ctx context.Context) error {
	if r.cover == nil || r.job.justRestored {
		return nil
	}
	if r.session.ArchiveState().Stage.Purges() {
		return r.backUp()
	}
	found, err := r.job.hasLeftovers(ctx, r.session)
	if err != nil || !found {
		return err
	}
	return r.backUp()
}

// purgeCover is nil without a repository.
func (r *run) purgeCover() purge.Cover {
	if r.cover == nil {
		return nil
	}
	return r.cover
}

// closeBackups takes the backup that follows a run which is over, and prunes after any run. Neither touches the source,
// so only a signal cuts them short. A failure goes into the report.
func (r *run) closeBackups(report *runs.Report) {
	keeper := r.job.keeper()
	if !keeper.IsOn() || r.interrupted.Err() != nil {
		return
	}
	ctx, unbind := r.session.Bind(r.interrupted)
	defer unbind(nil)
	if !report.CameToItsEnd() {
		if err := keeper.Prune(ctx, r.session.Meter); err != nil {
			slog.Warn("old backups stay until the next run", "error", err)
		}
		return
	}

	taken, err := r.backUpAfter(ctx, report)
	if taken != nil {
		report.Backups.AfterRun = taken.Name
	}
	if err != nil {
		report.Backups.Error = err.Error()
	}
	err = runs.Amend(ctx, r.job.Archive, report.Run, func(filed *runs.Report) { filed.Backups = report.Backups })
	if err != nil {
		slog.Warn("the stored report does not name the run's last backup", "error", err)
	}
}

func (r *run) backUpAfter(ctx context.Context, report *runs.Report) (*backup.Backup, error) {
	keeper := r.job.keeper()
	switch {
	case report.Deleted().Total() > 0:
		return keeper.Take(ctx, r.session, backup.AfterPurge)
	case r.cover.HasChanges():
		return keeper.Take(ctx, r.session, backup.AfterRun)
	}
	return keeper.TakeIfChanged(ctx, r.session, backup.AfterRun)
}

// SettleAfterBackup reconciles an archive that has just come back from a backup with its source, and finishes what a
// purge has left there. It returns the report of the gap, or nil if the source is as the backup knows it.
func (j Job) SettleAfterBackup(ctx context.Context, session *runs.Session, name string) (*runs.Report, error) {
	j.Delete = true
	j.justRestored = true
	reconciler := j.reconciler()
	reconciler.RestoredBackup = name
	if err := reconciler.Run(ctx, session); err != nil {
		return nil, err
	}
	gap, err := runs.LastGap(ctx, j.Archive, name)
	if err != nil {
		return nil, err
	}
	// The run that took the backup has gone on in the source, and cannot be resumed from here.
	if overtaken := session.Report(runs.KindArchive); gap != nil && overtaken != nil {
		overtaken.Abandon()
		if _, err := session.Finish(ctx, overtaken); err != nil {
			return gap, err
		}
	}
	return gap, j.finishLeftovers(ctx, session)
}
