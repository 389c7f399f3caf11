package restore

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/placement"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// commit writes one batch to the source. Its new ids are durable in the control record before they are in the source,
// and become versions only afterwards.
func (r *restorer) commit(ctx context.Context, batch []*item) error {
	if r.isDryRun() {
		return nil
	}
	placed := placementOf(batch)
	position := format.Marker{Run: r.run}
	recorder := placement.Recorder{Session: r.session, StoreID: r.Source.StoreID, Run: r.run}
	err := r.writer.insert(ctx, batch, transactionHooks{
		begin: func() string {
			r.lastBatch++
			position.Batch = r.lastBatch
			return position.String()
		},
		beforeCommit: func(tx neo4jdb.Writer, ids []int64) error {
			placed.IDs = ids
			recorder.IDsAreNew = r.created.add(batch[0].Kind, ids)
			return r.openBatch(ctx, tx, position, placed)
		},
		wasCommitted: func(confirmed bool) (bool, error) { return r.closePending(ctx, position, confirmed) },
	})
	if err != nil {
		return err
	}

	versions := mapItems(batch, func(it *item) archival.Version { return it.Version })
	if err := recorder.Record(ctx, placed, versions); err != nil {
		return err
	}
	r.session.SaveSoon(func(c *runs.Control) {
		delete(c.Restoring.Open, position.Batch)
		countsOf(c.Restoring.Report.Restore, placed.Kind).Restored += int64(len(batch))
	})
	return nil
}

// placementOf describes a batch whose ids are not known yet.
func placementOf(batch []*item) *runs.Placement {
	placed := &runs.Placement{Kind: batch[0].Kind}
	for _, it := range batch {
		placed.Refs = append(placed.Refs, it.Ref())
		if it.isRelationship() {
			placed.Keys = append(placed.Keys, it.relationshipKey().Hash)
		}
	}
	return placed
}

func (r *restorer) protocol() marker.Protocol {
	return marker.Protocol{Session: r.session, Source: r.Source}
}

// openBatch saves a batch's ids in the archive, and writes its marker within its transaction.
func (r *restorer) openBatch(
	ctx context.Context, tx neo4jdb.Writer, position format.Marker, placed *runs.Placement,
) error {
	err := r.protocol().Announce(position.Run, position.Batch, func(c *runs.Control) {
		c.Restoring.Open[position.Batch] = placed
	})
	if err != nil {
		return err
	}
	return r.protocol().Write(ctx, tx, neo4jdb.Skipped{})
}

// closePending records whether a batch was committed. Unless the server has confirmed that, the marker says so.
func (r *restorer) closePending(
	ctx context.Context, position format.Marker, confirmed bool,
) (committed bool, err error) {
	var announced bool
	r.session.Read(func(c *runs.Control) { announced = c.Pending != nil && c.Pending.Compare(position) == 0 })
	if !announced {
		return false, nil
	}
	outcome := marker.Outcome{Committed: true}
	if !confirmed {
		outcome, err = r.protocol().ReadOutcome(ctx)
		if err != nil {
			return false, err
		}
	}
	r.session.SaveSoon(func(c *runs.Control) { c.ClosePendingRestore(outcome.Committed) })
	return outcome.Committed, nil
}
