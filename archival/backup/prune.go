package backup

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Prune deletes the backups that are older than backup.keep_for, and the failed ones that a finished one has followed.
// The caller holds the lease. Without a repository it does nothing.
func (k Keeper) Prune(ctx context.Context, meter *progress.Meter) error {
	if !k.IsOn() {
		return nil
	}
	return usererror.Wrap("delete old backups", k.prune(ctx, meter))
}

func (k Keeper) prune(ctx context.Context, meter *progress.Meter) error {
	backups, err := k.listForWriting(ctx)
	if err != nil {
		return err
	}
	unwanted := k.unwanted(backups)
	if len(unwanted) == 0 {
		return nil
	}
	if err := k.checkNothingIsLost(ctx); err != nil {
		return err
	}
	meter.Begin("deleting old backups", 0, int64(len(unwanted)))
	for _, backup := range slices.Backward(unwanted) {
		if err := whenNotBusy(ctx, meter, func() error { return k.repository().Delete(ctx, backup.Name) }); err != nil {
			return err
		}
		slog.Info("deleted an old backup", "backup", backup.Name)
		meter.Advance(1, 0)
	}
	return nil
}

// unwanted picks from a list that is sorted newest first. While none is finished, even a part is worth keeping.
func (k Keeper) unwanted(backups []Backup) (unwanted []Backup) {
	newest := Newest(backups)
	if newest == nil {
		return nil
	}
	for _, backup := range backups {
		isKept := backup.Name == newest.Name || backup.State == archival.BackupRunning
		isReplacedFailure := backup.State == archival.BackupFailed && backup.stamp < newest.stamp
		if !isKept && (isReplacedFailure || k.isPastItsAge(backup)) {
			unwanted = append(unwanted, backup)
		}
	}
	return unwanted
}

func (k Keeper) isPastItsAge(backup Backup) bool {
	return !time.Now().Before(k.Settings.KeepFor.After(backup.Started))
}

// checkNothingIsLost fails while documents are missing that nobody has accounted for. The newer backups lack them too.
func (k Keeper) checkNothingIsLost(ctx context.Context) error {
	const cause = "the archive has lost documents, and an old backup may be the only place that has them"
	return loss.CheckNoneOpen(ctx, k.Archive, cause)
}
