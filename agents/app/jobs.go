package app

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/job"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/restore"
)

// ArchiveJob returns the run that the settings describe. It only copies, unless the caller sets Delete.
func (s Servers) ArchiveJob(settings *config.Config) job.Job {
	return job.Job{
		Source:   s.Source,
		Archive:  s.Archive,
		Settings: settings.Archive,
		Backup:   settings.Backup,
		Zone:     settings.Zone(),
		Meter:    &progress.Meter{},
		FinishRemovals: func(ctx context.Context, meter *progress.Meter) {
			FinishRemovals(ctx, settings, s.Archive, meter)
		},
	}
}

// RestoreJob returns the job that puts a selection back into the source.
func (s Servers) RestoreJob(settings *config.Config, selection restore.Selection) restore.Job {
	return restore.Job{
		Source:    s.Source,
		Archive:   s.Archive,
		Settings:  settings.Archive,
		Backup:    settings.Backup,
		Zone:      settings.Zone(),
		Meter:     &progress.Meter{},
		Selection: selection,
	}
}

// LoadJob returns the job that loads a selection into an empty database, which must be the Source.
func (s Servers) LoadJob(settings *config.Config, selection restore.Selection) restore.Load {
	return restore.Load{
		Target:    s.Source,
		Archive:   s.Archive,
		Settings:  settings.Archive,
		Zone:      settings.Zone(),
		Meter:     &progress.Meter{},
		Selection: selection,
	}
}
