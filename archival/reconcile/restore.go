package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/placement"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// FinishRestore settles the open batches of the unfinished restore, if there is one, and files its report. A restore is
// never resumed: the next one finds for itself what is still lacking.
func (r Reconciler) FinishRestore(ctx context.Context, session *runs.Session) error {
	report := session.Report(runs.KindRestore)
	if report == nil {
		return nil
	}
	if err := r.settleRestore(ctx, session, report.Run); err != nil {
		return fmt.Errorf("settle the restore %s: %w", report.Run, err)
	}
	report.Unsettled = runs.EntityCounts{}
	if report.State != runs.Finished {
		report.State = runs.Stopped
		if err := r.recount(ctx, report); err != nil {
			return err
		}
	}
	_, err := session.Finish(ctx, report)
	return err
}

func (r Reconciler) settleRestore(ctx context.Context, session *runs.Session, run format.RunID) error {
	var hasPending bool
	session.Read(func(c *runs.Control) { hasPending = c.Pending != nil })
	if hasPending {
		outcome, err := r.protocol(session).ReadOutcome(ctx)
		if err != nil {
			return err
		}
		session.SaveSoon(func(c *runs.Control) { c.ClosePendingRestore(outcome.Committed) })
	}

	var open map[int64]*runs.Placement
	var lastCommitted format.Marker
	session.Read(func(c *runs.Control) {
		open = maps.Clone(c.Restoring.Open)
		lastCommitted = c.Marker
	})
	recorder := placement.Recorder{Session: session, StoreID: r.Source.StoreID, Run: run}
	for _, batch := range slices.Sorted(maps.Keys(open)) {
		var err error
		if lastCommitted.Run == run && batch <= lastCommitted.Batch {
			err = recorder.RecordCommitted(ctx, open[batch])
		} else {
			err = r.recordUnmarked(ctx, recorder, open[batch])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recordUnmarked is for a batch that format 1 left open, or that was open when the source went back to a backup.
func (r Reconciler) recordUnmarked(ctx context.Context, recorder placement.Recorder, batch *runs.Placement) error {
	if !recorder.Session.HasStore(r.Source.StoreID) {
		return nil // Another store cannot say.
	}
	locator, err := locate.New(ctx, r.Source, r.Archive, r.Rules)
	if err != nil {
		return err
	}
	return recorder.RecordFound(ctx, batch, locator)
}

// recount gives a restore's report the counts of what the archive shows that it did.
func (r Reconciler) recount(ctx context.Context, report *runs.Report) error {
	if err := r.Archive.Refresh(ctx); err != nil {
		return err
	}
	written, err := r.Archive.CountWritten(ctx, report.Run)
	if err != nil {
		return err
	}
	report.Restore.Nodes.Restored = written.Nodes
	report.Restore.Relationships.Restored = written.Relationships

	// Only a rewind or a gap has receipts.
	report.Nodes = runs.Counts{}
	report.Relationships = runs.Counts{}
	return r.Archive.EachReceiptOf(ctx, report.Run, func(receipt *format.Receipt) error {
		nodes := int64(len(receipt.Nodes))
		relationships := int64(len(receipt.Relationships))
		report.Nodes.Add(runs.Counts{Seen: nodes, Deleted: nodes})
		report.Relationships.Add(runs.Counts{Seen: relationships, Deleted: relationships})
		return nil
	})
}
