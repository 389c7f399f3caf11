package app

import (
	"context"
	"errors"

	"github.com/coldgraph/coldgraph/agents/scheduler"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// errNoCutoff takes the place of config.ErrNoCutoff, whose hint names flags that a daemon does not have.
var errNoCutoff error = &usererror.Error{
	Cause:   "no cutoff is set",
	Hint:    "set archive.older_than (such as 2y) or archive.before (such as 2023-01-01)",
	Invalid: true,
}

// RunArchivalAgent archives at each tick of archive.schedule and, with runNow, also at once.
func (d *Daemon) RunArchivalAgent(ctx context.Context, runNow bool) error {
	agent, err := d.newArchivalAgent(runNow)
	if err != nil {
		return err
	}
	// A failed run shows in the metrics and not in the health, because a restart would not help.
	alwaysHealthy := func() error { return nil }
	return d.runAlone(ctx, agent.Identity, agent.Run, alwaysHealthy)
}

func (d *Daemon) newArchivalAgent(runNow bool) (*scheduler.Agent, error) {
	settings := d.settings
	err := rules.CheckCutoffs(settings.Archive, settings.Zone())
	if errors.Is(err, config.ErrNoCutoff) {
		return nil, errNoCutoff
	}
	if err != nil {
		return nil, err
	}
	schedule, err := scheduler.ParseSchedule(settings.Archive.Schedule, settings.Zone())
	if err != nil {
		return nil, err
	}
	return &scheduler.Agent{
		Schedule: schedule,
		Now:      runNow,
		Delete:   settings.Archive.Delete,
		Job:      d.archiveOnce,
		Archive:  d.archive.get,
		Identity: supervision.ArchivalIdentity(settings.AMQP),
	}, nil
}

// archiveOnce makes one scheduled run, on connections of its own.
func (d *Daemon) archiveOnce(ctx context.Context) (*runs.Report, error) {
	servers, err := Connect(ctx, d.settings)
	if err != nil {
		return nil, err
	}
	defer servers.Close()
	archiveJob := servers.ArchiveJob(d.settings)
	archiveJob.Delete = d.settings.Archive.Delete
	stopProgress := d.options.ShowProgress(archiveJob.Meter.Read)
	defer stopProgress()
	return archiveJob.Run(ctx)
}
