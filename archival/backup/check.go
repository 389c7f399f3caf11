package backup

import (
	"context"
	"errors"
	"fmt"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Check is the guard that refuses a purge while no backup can be taken. It writes nothing, and needs no lease.
func (k Keeper) Check(ctx context.Context) (guard.Result, error) {
	if !k.IsOn() {
		return guard.Pass(guard.Backup, "no repository is set"), nil
	}
	if _, err := k.listForWriting(ctx); err != nil {
		return refuse(ctx, err)
	}
	// After a further purge, no one backup would have all that was purged.
	keptIn, err := loss.KeptInBackup(ctx, k.Archive)
	if keptIn != "" {
		return guard.Refuse(guard.Backup, "the archive has gone back to an older backup, and lacks what "+keptIn+" has",
			"delete its indices and restore that one, or confirm the loss with `coldgraph verify --accept-loss`"), nil
	}
	return guard.Pass(guard.Backup, "the repository "+k.Settings.Repository+" can take a backup"), err
}

// refuse turns the reason why there is no backup into the guard's result. An outage or an interruption stays an error,
// so that the run can be resumed.
func refuse(ctx context.Context, cause error) (guard.Result, error) {
	if ctx.Err() != nil {
		return guard.Result{}, context.Cause(ctx)
	}
	if errors.Is(cause, archival.ErrUnavailable) || errors.Is(cause, archival.ErrHeld) {
		return guard.Result{}, cause
	}
	parts := usererror.From(cause)
	return guard.Refuse(guard.Backup, "nothing is deleted without a backup: "+parts.Problem(), parts.Hint), nil
}

// listForWriting is List for a caller that means to add or delete a backup. It fails unless that is allowed.
func (k Keeper) listForWriting(ctx context.Context) ([]Backup, error) {
	if err := k.repository().CheckWritable(ctx); err != nil {
		return nil, err
	}
	backups, err := k.List(ctx)
	if err != nil {
		return nil, err
	}
	etag, err := k.Archive.Load(ctx, recordID, &record{})
	if err != nil {
		return nil, err
	}
	// The backups of a lost archive are all that is left of it. One of its successor would pass for the newest.
	if newest := Newest(backups); newest != nil && !etag.Exists() {
		cause := fmt.Sprintf("the repository %s has backups of an earlier archive named %s, such as %s",
			k.Settings.Repository, k.Archive.Names(), newest.Name)
		return nil, usererror.New(cause, "bring that archive back with `coldgraph backup restore`, "+
			"or choose another elasticsearch.prefix or backup.repository")
	}
	return backups, nil
}
