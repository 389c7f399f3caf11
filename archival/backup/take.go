package backup

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// abortTimeout is how long a process that is told to stop may take to end its backup.
const abortTimeout = 5 * time.Second

// Take takes a backup, and then prunes. The caller holds the lease, and writes nothing meanwhile. If no backup could be
// taken, the next run takes one. If only the pruning has failed, the backup is returned beside the error. Without a
// repository, Take does nothing and returns nil.
func (k Keeper) Take(ctx context.Context, session *runs.Session, cause Cause) (*Backup, error) {
	if !k.IsOn() {
		return nil, nil
	}
	taken, err := k.take(ctx, session, cause)
	if err != nil {
		return nil, usererror.Wrap("back up the archive", err)
	}
	return taken, k.Prune(ctx, session.Meter)
}

// TakeIfChanged is Take, unless the newest backup is current. It returns nil then, and still prunes. It sees
// documents and receipts that were added or deleted, but no other change.
func (k Keeper) TakeIfChanged(ctx context.Context, session *runs.Session, cause Cause) (*Backup, error) {
	if !k.IsOn() {
		return nil, nil
	}
	current, err := k.current(ctx, session)
	if err != nil {
		return nil, err
	}
	if current != nil {
		return nil, k.Prune(ctx, session.Meter)
	}
	return k.Take(ctx, session, cause)
}

// Create is Take for a caller that has no lease yet. It changes no index, so it also serves before an upgrade.
func (k Keeper) Create(
	ctx context.Context, cause Cause, leaseDuration time.Duration, meter *progress.Meter,
) (*Backup, error) {
	if !k.IsOn() {
		return nil, ErrNoRepository
	}
	control, err := runs.LoadControl(ctx, k.Archive)
	if err != nil {
		return nil, err
	}
	documents, err := k.Archive.CountAll(ctx)
	if err != nil {
		return nil, err
	}
	if control.LastRun == 0 && documents.Total() == 0 {
		cause := fmt.Sprintf("the archive %s is empty, so there is nothing to back up", k.Archive.Names())
		return nil, usererror.New(cause, "run `coldgraph archive` first, or correct elasticsearch.prefix")
	}
	// If another process has the lease, its run takes the backup.
	if err := k.noteOwedIfKnown(ctx); err != nil {
		return nil, err
	}
	lease, err := runs.Acquire(ctx, k.Archive, leaseDuration)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	ctx, unbind := lease.Bind(ctx)
	defer unbind(nil)
	return k.Take(ctx, &runs.Session{Lease: lease, Archive: k.Archive, Meter: meter}, cause)
}

// take returns a finished backup of all that the archive has now, or fails.
func (k Keeper) take(ctx context.Context, session *runs.Session, cause Cause) (*Backup, error) {
	session.Meter.Begin("backing up", 0, 0)
	var isHalfRestored, isHalfRemoved bool
	// The backup must have all changes that the control record has only noted so far.
	err := session.SaveNow(func(c *runs.Control) {
		isHalfRestored = c.IsHalfRestored()
		isHalfRemoved = c.Removal.Changing
	})
	switch {
	case err != nil:
		return nil, err
	case isHalfRestored:
		return nil, runs.ErrRecovering
	case isHalfRemoved:
		return nil, runs.ErrRemoving
	}
	if err := k.noteOwedIfKnown(ctx); err != nil {
		return nil, err
	}
	earlier, err := k.listForWriting(ctx)
	if err != nil {
		return nil, err
	}
	if err := k.changeRecord(ctx, func(stored *record) { stored.Owed = true }); err != nil {
		return nil, err
	}
	next, err := k.describe(ctx, session)
	if err != nil {
		return nil, err
	}

	var lastStamp format.RunID
	if len(earlier) > 0 {
		lastStamp = earlier[0].stamp
	}
	next.Last = k.names().next(lastStamp, cause)
	taken, err := k.run(ctx, session.Meter, next.Last)
	if err != nil {
		return nil, err
	}
	slog.Info("backed up", "backup", taken.Name, "repository", k.Settings.Repository)
	return taken, k.changeRecord(ctx, func(stored *record) { *stored = next })
}

// run has the server take a backup, and waits for its end.
func (k Keeper) run(ctx context.Context, meter *progress.Meter, name string) (*Backup, error) {
	indices, err := k.Archive.OwnIndices(ctx)
	if err != nil {
		return nil, err
	}
	err = whenNotBusy(ctx, meter, func() error { return k.repository().Begin(ctx, name, indices) })
	var ended archival.Backup
	if err == nil {
		ended, err = k.awaitEnd(ctx, name)
	}
	if err != nil && ctx.Err() != nil {
		k.abort(ctx, name)
	}
	if err != nil {
		return nil, err
	}

	const hint = "check the repository's storage and the cluster's health, and run the same command"
	if ended.State != archival.BackupFinished {
		return nil, usererror.New(fmt.Sprintf("the backup %s did not finish (%s)", name, ended.Failure), hint)
	}
	for _, index := range indices {
		if !slices.Contains(ended.Indices, index) {
			return nil, usererror.New(fmt.Sprintf("the backup %s lacks the index %s", name, index), hint)
		}
	}
	stamp, cause, _ := k.names().parse(name)
	return &Backup{Backup: ended, Cause: cause, stamp: stamp}, nil
}

// abort ends a backup for which nobody waits any more. It would otherwise go on while the next owner of the lease
// writes, and its indices would be of different moments.
func (k Keeper) abort(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	if err := k.repository().Delete(ctx, name); err != nil {
		slog.Warn("the backup that was begun may still be running", "backup", name, "error", err)
	}
}
