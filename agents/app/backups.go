package app

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
)

// BackupKeeper returns what takes, lists and prunes the archive's backups.
func BackupKeeper(archive archival.Archive, settings *config.Config) backup.Keeper {
	return backup.Keeper{Archive: archive, Settings: settings.Backup}
}

// BackupRestore returns the restore of the named backup, or of the newest. It connects to the source only once the
// archive is back, so that it also works while the source is away.
func BackupRestore(archive Archive, settings *config.Config, name string) backup.Restore {
	settle := func(ctx context.Context, session *runs.Session, restored string) (*runs.Report, error) {
		source, err := OpenSource(ctx, settings.Neo4j)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		archiveJob := Servers{Source: source, Archive: archive}.ArchiveJob(settings)
		archiveJob.Meter = session.Meter
		return archiveJob.SettleAfterBackup(ctx, session, restored)
	}
	return backup.Restore{
		Keeper:  BackupKeeper(archive, settings),
		Name:    name,
		Lease:   settings.Archive.Lease.Duration(),
		Meter:   &progress.Meter{},
		Reapply: NewRemovals(settings, archive).Reapply,
		Settle:  settle,
	}
}
