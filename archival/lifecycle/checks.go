package lifecycle

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// errEmptyArchive says that no run has written to the archive.
var errEmptyArchive = usererror.Invalid("", "the archive is empty", "correct elasticsearch.prefix")

// errFormat1 refuses whatever would name an entity before the upgrade, which parts and joins some.
var errFormat1 = usererror.New("the archive is of format 1, which has no erasure, expiry or legal hold",
	"back it up, and run `coldgraph archive`, which upgrades it")

// CheckArchive fails unless there is an archive in which data can be removed or held.
func CheckArchive(ctx context.Context, state archival.State) error {
	control, err := runs.LoadControl(ctx, state)
	switch {
	case err != nil:
		return err
	case control.LastRun == 0:
		return errEmptyArchive
	case !control.Upgrade.Done:
		return errFormat1
	}
	return nil
}

// checkInReach fails unless all indices can be read, since a removal must overlook none.
func (j Job) checkInReach(ctx context.Context) error {
	if err := CheckArchive(ctx, j.Archive); err != nil {
		return err
	}
	conditions, err := j.Archive.InspectIndices(ctx)
	if err != nil {
		return err
	}
	if index, found := loss.FirstOutOfReach(conditions); found {
		return usererror.New("nothing can be removed while the index "+index+" cannot be read",
			"`coldgraph verify` says how to bring it back")
	}
	return j.Archive.Refresh(ctx)
}

// checkNoLoss fails while documents are missing that may still come back. A removal would leave its data in those, and
// would not see what they link to a subject, to a hold or to newer data.
func (j Job) checkNoLoss(ctx context.Context) error {
	return loss.CheckNoneOpen(ctx, j.Archive, "nothing can be removed while the archive has lost documents")
}
