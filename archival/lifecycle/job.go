package lifecycle

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/job"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Job makes removals in one archive.
type Job struct {
	Archive  archival.Archive
	Settings config.Archive
	Backup   config.Backup
	Zone     *time.Location
	Meter    *progress.Meter
	By       string // who asks, for the record

	// Source connects to the source. An archive may outlive its source, so a failure stops a removal only if an
	// unfinished run must be settled first. The Job does not close what it gets.
	Source func(context.Context) (*neo4jdb.Database, error)
	// RebuildSnapshots has the snapshots built anew that may hold some of an erasure's extent, and returns their names.
	RebuildSnapshots func(context.Context, Extent) ([]string, error)
}

// A planner chooses what to remove. It writes nothing.
type planner func(context.Context) (*removal, error)

// preview returns the record that a removal would have.
func (j Job) preview(ctx context.Context, plan planner) (*Record, error) {
	if err := j.checkInReach(ctx); err != nil {
		return nil, err
	}
	if err := j.checkNoLoss(ctx); err != nil {
		return nil, err
	}
	planned, err := plan(ctx)
	if planned == nil {
		return nil, err
	}
	return &planned.Record, err
}

// remove makes a removal under the lease. There is a record once it has begun, and also for one that a guard refuses
// after its plan is complete.
func (j Job) remove(ctx context.Context, plan planner) (*Record, error) {
	if err := j.checkInReach(ctx); err != nil {
		return nil, err
	}
	var record *Record
	err := j.withLease(ctx, func(ctx context.Context, session *runs.Session) error {
		if err := j.finishChange(ctx, session); err != nil {
			return err
		}
		if err := j.settleRuns(ctx, session); err != nil {
			return err
		}
		if err := j.checkNoLoss(ctx); err != nil {
			return err
		}
		planned, err := plan(ctx)
		if planned != nil {
			record = &planned.Record
		}
		if err != nil {
			return err
		}
		if record.Documents > 0 {
			if err := j.begin(ctx, session, planned); err != nil {
				return err
			}
			if err := j.finishChange(ctx, session); err != nil {
				return err
			}
		}
		cleared, err := j.clear(ctx, session)
		if record.ID != 0 && len(cleared) > 0 {
			record = cleared[len(cleared)-1]
		}
		return err
	})
	return record, err
}

// FinishEarlier finishes the removals that were stopped, and returns their records. It takes the lease only if there is
// one.
func (j Job) FinishEarlier(ctx context.Context) (finished []*Record, err error) {
	control, err := runs.LoadControl(ctx, j.Archive)
	if err != nil || !control.Removal.IsUnfinished() {
		return nil, err
	}
	if err := j.checkInReach(ctx); err != nil {
		return nil, err
	}
	err = j.withLease(ctx, func(ctx context.Context, session *runs.Session) error {
		if err := j.finishChange(ctx, session); err != nil {
			return err
		}
		finished, err = j.clear(ctx, session)
		return err
	})
	return finished, err
}

func (j Job) withLease(ctx context.Context, work func(context.Context, *runs.Session) error) error {
	session, err := runs.OpenForRemoval(ctx, j.Archive, j.Settings.Lease.Duration(), j.Meter)
	if err != nil {
		return err
	}
	defer session.Release()
	ctx, unbind := session.Bind(ctx)
	defer unbind(nil)
	return work(ctx, session)
}

// settleRuns leaves no run unfinished. One that resumed would rely on documents that may be gone, and so would the
// second step of a purge.
func (j Job) settleRuns(ctx context.Context, session *runs.Session) error {
	if session.Report(runs.KindImport) != nil {
		return usererror.New("an import is unfinished", "repeat `coldgraph insights import` first")
	}
	var needsSource bool
	session.Read(func(c *runs.Control) { needsSource = c.AwaitsSource() })
	if needsSource {
		source, err := j.Source(ctx)
		if err != nil {
			return usererror.Wrap("finish what an earlier run has left", err)
		}
		earlier := job.Job{
			Source:   source,
			Archive:  j.Archive,
			Settings: j.Settings,
			Backup:   j.Backup,
			Zone:     j.Zone,
			Meter:    j.Meter,
		}
		if err := earlier.FinishEarlier(ctx, session); err != nil {
			return err
		}
	}

	if stopped := session.Report(runs.KindArchive); stopped != nil {
		stopped.Abandon()
		if _, err := session.Finish(ctx, stopped); err != nil {
			return err
		}
	}
	return j.Archive.Refresh(ctx)
}
