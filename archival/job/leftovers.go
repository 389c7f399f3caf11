package job

import (
	"cmp"
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// FinishEarlier leaves no batch open, nothing of format 1 to mend, and no node hidden.
func (j Job) FinishEarlier(ctx context.Context, session *runs.Session) error {
	j.Delete = true
	if err := j.reconciler().Run(ctx, session); err != nil {
		return err
	}
	if err := j.Upgrade(ctx, ctx, session); err != nil {
		return err
	}
	return j.finishLeftovers(ctx, session)
}

// finishLeftovers finishes what a purge has left hidden or detached, in an archive run of its own that deletes nothing
// else. It fails if hidden nodes are left. The session must have been reconciled.
func (j Job) finishLeftovers(ctx context.Context, session *runs.Session) error {
	found, err := j.hasLeftovers(ctx, session)
	if err != nil || !found {
		return err
	}
	j.Delete = true
	r := &run{job: j, session: session, stop: ctx, overdue: ctx}
	// Without cutoffs nothing is due. Without a request the run is never resumed: the next one finds the same work.
	if err := r.start(ctx, &runs.ArchiveState{Stage: runs.StageRemoveHidden}); err != nil {
		return err
	}
	report, err := r.end(ctx, r.work(ctx))
	if err != nil || report.Hidden == 0 {
		return err
	}
	return fmt.Errorf("%d nodes of an earlier purge are still hidden, and wait for %s; "+
		"run the same command once that has ended", report.Hidden, cmp.Or(report.HiddenFor, "another transaction"))
}

func (j Job) hasLeftovers(ctx context.Context, session *runs.Session) (bool, error) {
	var control runs.Control
	session.Read(func(c *runs.Control) { control = *c })
	return purge.HasLeftovers(ctx, j.Source, j.Archive.Names(), &control)
}
