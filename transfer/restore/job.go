package restore

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/job"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/reconcile"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
)

// settleTimeout is how long a restore that has stopped may take to settle what it has begun.
const settleTimeout = 20 * time.Second

// A Job puts a selection back into the source.
type Job struct {
	Source    *neo4jdb.Database
	Archive   archival.Archive
	Settings  config.Archive
	Backup    config.Backup
	Zone      *time.Location
	Meter     *progress.Meter
	Selection Selection
	NewStore  string // confirms that the store with this id is the same graph, rebuilt
	Rewound   bool   // confirms that this is the source, though its marker is not the archive's

	// ProtectFor is how long no purge may delete what is restored. It also lengthens the protection of earlier restores
	// of the selection and, with ShortenProtection, shortens that of those which cover nothing else.
	ProtectFor        time.Duration
	ShortenProtection bool
	// IncludeDeleted also brings back what the application deleted after it was copied.
	IncludeDeleted bool
}

// DryRun reports what Run would do, and writes nothing anywhere.
func (j Job) DryRun(ctx context.Context) (*runs.Report, error) {
	if err := j.reconciler().Check(ctx); err != nil {
		return nil, err
	}
	r := newRestorer(j, nil)
	if err := r.restore(ctx); err != nil {
		return nil, err
	}
	return r.counter.report(0, nil), nil
}

// Run restores under the lease. Whatever ends it, the same job then adds the rest. There is a report once it has begun.
func (j Job) Run(ctx context.Context) (*runs.Report, error) {
	if err := j.reconciler().Check(ctx); err != nil {
		return nil, err
	}
	session, err := runs.Open(ctx, j.Archive, j.Settings.Lease.Duration(), j.Meter)
	if err != nil {
		return nil, err
	}
	defer session.Release()
	work, abort := session.Bind(ctx)
	defer abort(nil)
	if err := j.finishEarlierRuns(work, session); err != nil {
		return nil, err
	}

	r := newRestorer(j, session)
	if err := r.start(); err != nil {
		return nil, err
	}
	cause := r.restore(work)
	if cause == nil {
		cause = r.renewProtection(work)
	}
	report, err := r.end(ctx, cause)
	if err == nil {
		j.backUp(work, session)
	}
	return report, err
}

// backUp keeps the new ids of what was restored. An archive that came back without them would take those entities for
// new ones. That loses nothing, so a failure does not fail the restore.
func (j Job) backUp(ctx context.Context, session *runs.Session) {
	keeper := backup.Keeper{Archive: j.Archive, Settings: j.Backup}
	if _, err := keeper.TakeIfChanged(ctx, session, backup.AfterRestore); err != nil {
		slog.Warn("the restore is done, and the backups need a look", "error", err)
	}
}

// finishEarlierRuns leaves no batch open, nothing of format 1 to mend, and no node hidden.
func (j Job) finishEarlierRuns(ctx context.Context, session *runs.Session) error {
	earlier := job.Job{
		Source:   j.Source,
		Archive:  j.Archive,
		Settings: j.Settings,
		Backup:   j.Backup,
		Zone:     j.Zone,
		Meter:    j.Meter,
		NewStore: j.NewStore,
		Rewound:  j.Rewound,
	}
	if err := earlier.FinishEarlier(ctx, session); err != nil {
		return err
	}
	deletion := j.Selection.Deletion
	if deletion == nil {
		return nil
	}
	// That may have settled the last batch of the very run to be restored.
	var err error
	*deletion, err = rangeread.FindDeletion(ctx, j.Archive, deletion.Run)
	return err
}

func (j Job) rules() rules.Rules { return rules.Rules{Settings: j.Settings, Zone: j.Zone} }

func (j Job) reconciler() reconcile.Reconciler {
	return reconcile.Reconciler{
		Source:   j.Source,
		Archive:  j.Archive,
		Rules:    j.rules(),
		NewStore: j.NewStore,
		Rewound:  j.Rewound,
	}
}

func (r *restorer) start() (err error) {
	r.run, err = r.session.Start(runs.KindRestore, func(c *runs.Control, report runs.Report) {
		maps.DeleteFunc(c.ProtectedUntil, func(_ format.RunID, until time.Time) bool { return time.Now().After(until) })
		report.Restore = runs.NewRestoreReport(r.Selection.Describe(r.Zone))
		report.Restore.ProtectedUntil = r.protect(c, report.Run)
		c.Restoring = &runs.RestoreState{Report: report, Open: map[int64]*runs.Placement{}}
	})
	return err
}

// end files the report of a restore that has ended for this cause, or has finished. If it cannot, whoever takes the
// lease next does.
func (r *restorer) end(ctx context.Context, cause error) (*runs.Report, error) {
	ctx, abort := r.session.Bind(context.WithoutCancel(ctx))
	defer abort(nil)
	if cause != nil {
		timer := time.AfterFunc(settleTimeout, func() { abort(errors.New("no time was left to settle")) })
		defer timer.Stop()
	}
	report := r.counter.report(r.run, cause)
	if err := r.file(ctx, report); err != nil || cause == nil {
		return report, cmp.Or(cause, err)
	}
	// The filed report also counts the batches that were under way.
	if filed, err := runs.FindRun(ctx, r.Archive, r.run); err == nil {
		report = filed
	}
	return report, cause
}

func (r *restorer) file(ctx context.Context, report *runs.Report) error {
	err := r.session.SaveNow(func(c *runs.Control) {
		// The protection counts from the end, however long the restore took.
		report.Restore.ProtectedUntil = r.protect(c, r.run)
		report.Upgrade = c.Restoring.Report.Upgrade
		c.Restoring.Report = r.counter.toStore(report)
	})
	if err != nil {
		return err
	}
	return r.reconciler().FinishRestore(ctx, r.session)
}
