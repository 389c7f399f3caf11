package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/agents/scheduler"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/progress"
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

// archiveOnce makes one scheduled run, on connections of its own, and then lets old data expire.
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
	report, err := archiveJob.Run(ctx)

	// A run that is to be resumed would have to begin anew after an expiry.
	isOver := report != nil && report.Run != 0 && report.CameToItsEnd()
	if !isOver || d.settings.Archive.KeepFor.IsZero() {
		return report, err
	}
	return report, errors.Join(err, d.expireOnce(ctx, servers.Archive, archiveJob.Meter))
}

func (d *Daemon) expireOnce(ctx context.Context, archive archival.Archive, meter *progress.Meter) error {
	removals := NewRemovals(d.settings, archive)
	defer removals.Close()
	removals.Meter = meter
	removals.By = "the archival agent, as " + removals.By
	record, err := removals.Expire(ctx, d.settings.Archive.ExpiresBefore(time.Now(), d.settings.Zone()))
	if refusal, isRefusal := errors.AsType[*archival.Refusal](err); isRefusal {
		return usererror.New("the run is over, but nothing has expired: "+refusal.Cause,
			"check archive.keep_for, and look at `coldgraph expire --dry-run`")
	}
	if err != nil {
		return usererror.Wrap("the run is over, but its expiry failed", err)
	}
	if record.Documents > 0 {
		audit.Note(ctx, archive, audit.Entry{
			Caller:  audit.Caller{User: Operator(), Via: audit.ViaSchedule},
			Action:  audit.Expire,
			Outcome: audit.Done,
			Detail:  record.Why(d.settings.Zone()),
		})
	}
	slog.Info("the expiry is finished", "before", record.Before.Format(time.RFC3339),
		"nodes", record.Nodes, "relationships", record.Relationships)
	return nil
}
