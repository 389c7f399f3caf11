package backup

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/verify"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Restore brings the whole archive back from a backup. It never writes to the repository, which may be read-only.
type Restore struct {
	Keeper Keeper
	// Name is that of the backup. If it is empty, an unfinished restore goes on, and a new one takes the newest.
	Name  string
	Lease time.Duration
	Meter *progress.Meter

	// Reapply is called under the lease if the backup is not the newest. The indices and records are back by then, and
	// only ctx can read the archive. newest has the records of the newest backup. If Reapply fails or is killed, the
	// next Run calls it again. It cannot take a backup.
	Reapply func(ctx context.Context, session *runs.Session, newest archival.State) error
	// Settle reconciles the archive with the source, as job.Job.SettleAfterBackup does.
	Settle func(ctx context.Context, session *runs.Session, backup string) (*runs.Report, error)
}

// A Result says what a restore has brought back.
type Result struct {
	Backup string `json:"backup"`
	Newest string `json:"newest"`
	// Gap is the report of the run that has settled what was purged after the backup. It is nil if nothing was.
	Gap *runs.Report `json:"gap,omitempty"`
	// Unsettled says why the archive could not be compared with the source. The same command then does that later.
	Unsettled    string         `json:"unsettled,omitempty"`
	Verification *verify.Result `json:"verification"`
}

// Run restores, or goes on with a restore that was interrupted. It returns a Result once the archive is whole, even if
// that could not be settled or is damaged.
func (r Restore) Run(ctx context.Context) (*Result, error) {
	ctx = runs.AsRecoverer(ctx)
	// To take the lease creates indices, which a restore that is refused should not leave behind.
	if _, err := r.Plan(ctx); err != nil {
		return nil, err
	}
	lease, err := runs.Acquire(ctx, r.Keeper.Archive, r.Lease)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	ctx, unbind := lease.Bind(ctx)
	defer unbind(nil)
	session := &runs.Session{Lease: lease, Archive: r.Keeper.Archive, Meter: r.Meter}

	planned, err := r.Plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.makeWhole(ctx, session, planned); err != nil {
		return nil, usererror.Wrap("restore the backup "+planned.Backup, err)
	}
	return r.settleAndVerify(ctx, session, planned.Recovery)
}

// makeWhole goes through the stages in which the archive is closed, and opens it.
func (r Restore) makeWhole(ctx context.Context, session *runs.Session, planned *Plan) error {
	stage := planned.Stage
	if stage == runs.RecoverIndices {
		if err := session.SaveNow(func(c *runs.Control) { c.Recovery = new(planned.Recovery) }); err != nil {
			return err
		}
		if err := r.bringBack(ctx, session, planned.backup); err != nil {
			return err
		}
		stage = runs.RecoverReapply
	}
	if stage != runs.RecoverReapply {
		return nil
	}
	if err := r.reapply(ctx, session, planned); err != nil {
		return err
	}
	closeState := func() error { return r.Keeper.repository().CloseState(ctx) }
	if err := whenNotBusy(ctx, r.Meter, closeState); err != nil {
		return err
	}
	return session.SaveNow(func(c *runs.Control) { c.Recovery.Stage = runs.RecoverSettle })
}

func (r Restore) reapply(ctx context.Context, session *runs.Session, planned *Plan) error {
	if planned.IsNewest() {
		return nil
	}
	r.Meter.Begin("reading the newest backup's records", 0, 0)
	newest, err := r.openState(ctx, planned.newest)
	if err != nil {
		return err
	}
	if err := session.Archive.UpgradeIndices(ctx); err != nil {
		return err
	}
	if err := r.Reapply(ctx, session, newest); err != nil {
		return err
	}
	return loss.NoteOlderBackup(ctx, session.Archive, planned.Recovery, newest)
}

// settleAndVerify ends the restore, unless the source could not be asked. The archive can be read all the same then,
// and the marker's guard keeps any run from a source that is ahead.
func (r Restore) settleAndVerify(ctx context.Context, session *runs.Session, recovery runs.Recovery) (*Result, error) {
	result := &Result{Backup: recovery.Backup, Newest: recovery.Newest}
	var err error
	result.Gap, err = r.Settle(ctx, session, recovery.Backup)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		result.Unsettled = err.Error()
	}

	const wholeShare = 1
	result.Verification, err = verify.Archive(ctx, r.Keeper.Archive, wholeShare, r.Meter)
	if err != nil {
		return nil, usererror.Wrap("verify the restored archive", err)
	}
	if result.Unsettled != "" {
		return result, nil
	}
	return result, session.SaveNow(func(c *runs.Control) { c.Recovery = nil })
}
