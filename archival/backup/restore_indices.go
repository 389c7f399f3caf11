package backup

import (
	"context"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// bringBack restores the indices and the records of a backup, and enters the next stage.
func (r Restore) bringBack(ctx context.Context, session *runs.Session, backup archival.Backup) error {
	const phase = "restoring indices"
	r.Meter.Begin(phase, 0, 0)
	// The state comes first, since it is small and says whether this program can use the rest.
	state, err := r.openState(ctx, backup)
	if err != nil {
		return err
	}
	var backedUp runs.Control
	etag, err := state.Load(ctx, runs.ControlID, &backedUp)
	if err != nil {
		return err
	}
	if etag.Needs > archival.StateRevision {
		return usererror.New("a newer coldgraph has taken it", "upgrade coldgraph")
	}

	showShards := func(done, total int64) {
		if reading := r.Meter.Read(); reading.Total != total {
			r.Meter.Begin(phase, done, total)
		} else {
			r.Meter.Advance(done-reading.Done, 0)
		}
	}
	restoreIndices := func() error { return r.Keeper.repository().RestoreIndices(ctx, backup, showShards) }
	if err := whenNotBusy(ctx, r.Meter, restoreIndices); err != nil {
		return err
	}
	if err := session.Archive.CorrectIndices(ctx); err != nil {
		return err
	}
	if err := state.CopyRecords(ctx, copyModeOf); err != nil {
		return err
	}
	return session.SaveNow(func(c *runs.Control) { adoptControl(c, backedUp) })
}

func (r Restore) openState(ctx context.Context, backup archival.Backup) (state archival.BackedUpState, err error) {
	err = whenNotBusy(ctx, r.Meter, func() error {
		state, err = r.Keeper.repository().OpenState(ctx, backup)
		return err
	})
	return state, err
}

// adoptControl takes over a backup's control record, less the lease of the process that took the backup.
func adoptControl(live *runs.Control, backedUp runs.Control) {
	backedUp.Owner = live.Owner
	backedUp.LeaseDuration = live.LeaseDuration
	backedUp.Term += live.Term
	backedUp.Recovery = live.Recovery
	backedUp.Recovery.Stage = runs.RecoverReapply
	*live = backedUp
}

// copyModeOf says which records come back. docs/format.md lists them all.
func copyModeOf(id string) archival.CopyMode {
	switch {
	case id == runs.ControlID:
		return archival.CopyNever
	case strings.HasPrefix(id, "snapshot:") || id == "unsent-replies":
		// A snapshot that has been ended since would be built again, with its old password, and replies sent twice.
		return archival.CopyNever
	case strings.HasPrefix(id, "session:"):
		return archival.CopyNever // Its user may have logged out since.
	case strings.HasPrefix(id, "agent:") || id == "archival-agent" || id == "write-probe":
		return archival.CopyNever // They tell of processes as they were then.
	case id == "ui-token" || id == "snapshot-owner":
		return archival.CopyIfAbsent // A page or an agent that runs already goes by the one that it has made.
	}
	return archival.CopyAlways
}
