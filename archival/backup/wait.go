package backup

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	// A small backup is over in a moment, so the pause between two looks begins short, and doubles.
	firstPause = 25 * time.Millisecond
	maxPause   = 2 * time.Second
	// maxBusyWait is how long another snapshot may hold ours up. Servers before Elasticsearch 7.9 take one at a time.
	maxBusyWait = time.Hour
)

// poll calls isOver until that says so or fails.
func poll(ctx context.Context, isOver func() (bool, error)) error {
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		if over, err := isOver(); over || err != nil {
			return err
		}
		if err := sleep.For(ctx, pause); err != nil {
			return err
		}
	}
}

// whenNotBusy repeats work while it fails with archival.ErrRepositoryBusy.
func whenNotBusy(ctx context.Context, meter *progress.Meter, work func() error) error {
	defer meter.SetWaiting("")
	deadline := time.Now().Add(maxBusyWait)
	return poll(ctx, func() (bool, error) {
		err := work()
		if !errors.Is(err, archival.ErrRepositoryBusy) {
			return true, err
		}
		if time.Now().After(deadline) {
			return true, usererror.New(err.Error()+", and has been for an hour",
				"GET _snapshot/_status shows it; run the same command once it has ended")
		}
		meter.SetWaiting(err.Error())
		return false, nil
	})
}

// awaitEnd returns a backup once it is no longer running.
func (k Keeper) awaitEnd(ctx context.Context, name string) (ended archival.Backup, err error) {
	err = poll(ctx, func() (bool, error) {
		found, err := k.repository().List(ctx, name)
		if err != nil {
			return false, err
		}
		ended = archival.Backup{Name: name, State: archival.BackupFailed, Failure: "it is gone from the repository"}
		for _, backup := range found {
			if backup.Name == name {
				ended = backup
			}
		}
		return ended.State != archival.BackupRunning, nil
	})
	return ended, err
}

// AwaitAbandoned waits for a backup that a killed process has left running, so that no write gets into only some of
// its indices. It fails only when ctx ends: a repository that cannot be read does not keep a run from copying.
func (k Keeper) AwaitAbandoned(ctx context.Context, meter *progress.Meter) error {
	var last record
	if !k.IsOn() {
		return nil
	}
	if _, err := k.Archive.Load(ctx, recordID, &last); err != nil || !last.Owed {
		return context.Cause(ctx)
	}
	backups, err := k.List(ctx)
	if err == nil && len(backups) > 0 && backups[0].State == archival.BackupRunning {
		meter.Begin("waiting for an earlier backup", 0, 0)
		_, err = k.awaitEnd(ctx, backups[0].Name)
	}
	if err != nil {
		slog.Debug("cannot tell whether an earlier backup is running", "error", err)
	}
	return context.Cause(ctx)
}
