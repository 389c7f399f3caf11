package backup

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
)

// A Plan is what a restore would do.
type Plan struct {
	runs.Recovery
	// Resumes says that an earlier restore has begun it.
	Resumes bool

	// These are zero if only the settling is left, which needs no repository.
	backup, newest archival.Backup
}

// IsNewest reports whether no later backup had finished when the restore began.
func (p *Plan) IsNewest() bool { return p.Backup == p.Newest }

// Taken is when the backup began. It is zero if only the settling is left.
func (p *Plan) Taken() time.Time { return p.backup.Started }

// Plan chooses the backup. It returns an *archival.Refusal if the archive is not empty, and writes nothing.
func (r Restore) Plan(ctx context.Context) (*Plan, error) {
	control, err := runs.LoadControl(runs.AsRecoverer(ctx), r.Keeper.Archive)
	if err != nil {
		return nil, err
	}
	if control.Recovery != nil && (r.Name == "" || r.Name == control.Recovery.Backup) {
		return r.planToResume(ctx, *control.Recovery)
	}
	backups, err := r.Keeper.List(ctx)
	if err != nil {
		return nil, err
	}
	newest := Newest(backups)
	if newest == nil {
		cause := fmt.Sprintf("the repository %s has no finished backup of the archive %s",
			r.Keeper.Settings.Repository, r.Keeper.Archive.Names())
		return nil, usererror.New(cause, "correct backup.repository or elasticsearch.prefix")
	}
	chosen := newest.Backup
	if r.Name != "" {
		chosen, err = finishedBackup(backups, r.Name)
		if err != nil {
			return nil, err
		}
	}
	recovery := runs.Recovery{Backup: chosen.Name, Newest: newest.Name, Stage: runs.RecoverIndices}
	return &Plan{Recovery: recovery, backup: chosen, newest: newest.Backup}, r.checkEmpty(ctx, control, chosen)
}

func (r Restore) planToResume(ctx context.Context, recovery runs.Recovery) (*Plan, error) {
	planned := &Plan{Recovery: recovery, Resumes: true}
	if recovery.Stage == runs.RecoverSettle {
		return planned, nil
	}
	backups, err := r.Keeper.List(ctx)
	if err != nil {
		return nil, err
	}
	planned.backup, err = finishedBackup(backups, recovery.Backup)
	if err == nil {
		planned.newest, err = finishedBackup(backups, recovery.Newest)
	}
	if err != nil {
		return nil, usererror.WithHint(usererror.Wrap("go on with the restore", err),
			"correct backup.repository or, to begin anew, delete the archive's indices")
	}
	return planned, nil
}

func finishedBackup(backups []Backup, name string) (archival.Backup, error) {
	const hint = "`coldgraph backup list` shows the finished ones"
	switch backup := named(backups, name); {
	case backup == nil:
		return archival.Backup{}, usererror.Invalid("", fmt.Sprintf("this archive has no backup %.120q", name), hint)
	case backup.State != archival.BackupFinished:
		cause := fmt.Sprintf("the backup %s is not whole: its state is %s", name, backup.State)
		return archival.Backup{}, usererror.Invalid("", cause, hint)
	default:
		return backup.Backup, nil
	}
}

// checkEmpty lets pass only what a running agent or the page makes by itself: a state index that no run has used, an
// index without receipts, and the access log.
func (r Restore) checkEmpty(ctx context.Context, control *runs.Control, chosen archival.Backup) error {
	archive := r.Keeper.Archive
	own, err := archive.OwnIndices(ctx)
	if err != nil {
		return err
	}
	inTheWay, err := archive.IndicesInTheWay(ctx, chosen)
	if err != nil {
		return err
	}
	receipts, err := archive.CountReceipts(ctx, 0, format.RunID(math.MaxInt64-1))
	if err != nil {
		return err
	}
	isUnused := map[string]bool{
		archive.Names().State():     control.LastRun == 0 && control.Recovery == nil,
		archive.Names().Receipts():  receipts == 0,
		archive.Names().AccessLog(): true,
	}
	used := slices.DeleteFunc(slices.Concat(own, inTheWay), func(index string) bool { return isUnused[index] })
	if len(used) == 0 {
		return nil
	}

	slices.Sort(used)
	cause := fmt.Sprintf("a backup is restored only into an empty archive, and the cluster has %s",
		words.ShortList(slices.Compact(used)))
	hint := "restore into another cluster, or delete what is left of the archive if it holds nothing newer"
	if control.Recovery != nil {
		cause = "the restore of the backup " + control.Recovery.Backup + " is not finished"
		hint = "finish it with `coldgraph backup restore`, or delete the archive's indices to begin anew"
	}
	return guard.Refuse(guard.Backup, cause, hint).Refusal()
}
