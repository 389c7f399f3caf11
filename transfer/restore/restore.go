// Package restore puts archived entities back into the source, or into an empty database.
package restore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// grace is how long a restore that was told to stop may take to settle what it has begun.
const grace = 20 * time.Second

// A Job puts a selection back into the source.
type Job struct {
	runs.Job
	Selection
	// Hold is how long the purge spares what is restored. It also lengthens the holds of earlier restores of the
	// selection and, with ShortenHolds, shortens those that cover nothing else.
	Hold         time.Duration
	ShortenHolds bool
	// IncludeDeleted also brings back what the application deleted after it was copied.
	IncludeDeleted bool
}

// A restorer is a Job under way.
type restorer struct {
	Job
	lease   *runs.Lease // nil in a dry run
	run     format.RunID
	store   format.Store
	live    *neo4jdb.Selection
	keys    format.Keys
	unique  format.Keys // the source's uniqueness constraints
	history *history
	courier *courier
	tally   *tally

	mutex   sync.Mutex
	seats   []seat               // by dense id
	waiting map[int64]format.Ref // the far ends that are only in the archive, by dense id
	created map[bool]runs.IDSet  // by whether they are relationships

	bringing sync.Mutex // so that a far end is created once
	twins    twins
}

// Rehearse reports what Run would do, and writes nothing anywhere.
func (j Job) Rehearse(ctx context.Context) (*runs.Report, error) {
	if err := j.CheckSource(ctx); err != nil {
		return nil, err
	}
	r := &restorer{Job: j, tally: newTally(j.Describe(j.Zone))}
	if err := r.restore(ctx); err != nil {
		return nil, err
	}
	return r.tally.report(0, nil), nil
}

// Run restores under the lease. Whatever ends it, the same job then adds the rest. There is a report once it has begun.
func (j Job) Run(ctx context.Context) (*runs.Report, error) {
	if err := j.CheckSource(ctx); err != nil {
		return nil, err
	}
	lease, err := runs.Acquire(ctx, j.Archive, j.Settings.Lease.Duration())
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	work, abort := lease.Bind(ctx)
	defer abort(nil)
	if err := j.ClaimForRestore(work, lease); err != nil {
		return nil, err
	}
	if j.Deletion != nil { // the claim may have settled that run's last batch
		if *j.Deletion, err = rangeread.FindDeletion(work, j.Archive, j.Deletion.Run); err != nil {
			return nil, err
		}
	}
	r := &restorer{Job: j, lease: lease, tally: newTally(j.Describe(j.Zone))}
	err = lease.Commit(func(c *runs.Control) {
		maps.DeleteFunc(c.Holds, func(_ format.RunID, until time.Time) bool { return time.Now().After(until) })
		r.run = c.NextRun()
		c.Restore = &runs.Restoration{Report: *r.tally.report(r.run, nil), Open: map[int64]*runs.Delivery{}}
		c.Restore.Report.State, c.Restore.Report.Finished = runs.Running, time.Time{}
		c.Restore.Report.Restore.HeldUntil = r.hold(c)
	})
	if err != nil {
		return nil, err
	}
	lease.Sample(func(c *runs.Control) {
		if c.Restore != nil {
			c.Restore.Report.Progress = r.Meter.Read()
		}
	})
	if err = r.restore(work); err == nil {
		err = r.renewHolds(work)
	}
	return r.end(ctx, err)
}

func (r *restorer) restore(ctx context.Context) error {
	present, err := r.Source.Definitions(ctx)
	if err != nil {
		return err
	}
	past, err := r.Archive.Definitions(ctx)
	if err != nil {
		return err
	}
	r.store, r.unique, r.keys = format.StoreOf(r.Source.StoreID), runs.Keys(nil, present), runs.Keys(r.Settings.Keys, append(present, past...))
	// The rules only have to give each node its time, so any cutoff will do.
	r.live = r.Source.Select(r.Settings.Rules, slices.Repeat([]time.Time{time.Now()}, len(r.Settings.Rules)), r.Zone, nil)
	r.history, r.waiting = newHistory(r.Archive), map[int64]format.Ref{}
	r.created = map[bool]runs.IDSet{false: {}, true: {}}
	r.courier = newCourier(ctx, r.Job.Job, r.commit)

	// A far end that stayed in the source may well be newer than the range.
	selection, verb := r.Selection, "restoring"
	if selection.Neighbors = true; r.lease == nil {
		verb = "checking"
	}
	_, err = selection.read(ctx, r.Archive, r.Meter, verb, r.restoreNodes, r.restoreLinks)
	return err
}

// hold lets the hold of this run begin now, and returns its end.
func (r *restorer) hold(c *runs.Control) (until time.Time) {
	if r.Hold > 0 {
		if until = time.Now().Add(r.Hold).UTC().Truncate(time.Second); c.Holds == nil {
			c.Holds = map[format.RunID]time.Time{}
		}
		c.Holds[r.run] = until
	}
	return until
}

// renewHolds gives this run's hold to the earlier restores whose entities it met.
func (r *restorer) renewHolds(ctx context.Context) error {
	var holds map[format.RunID]time.Time
	r.lease.Read(func(c *runs.Control) { holds = maps.Clone(c.Holds) })
	until := time.Now().Add(r.Hold).UTC().Truncate(time.Second)
	for run, was := range holds {
		if run == r.run || r.history.met[run] == 0 {
			continue
		}
		var documents int64
		for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
			count, err := r.Archive.Count(ctx, kind, elastic.Terms(elastic.Run, int64(run)))
			if documents += count; err != nil {
				return err
			}
		}
		if until.After(was) || (r.ShortenHolds && r.history.met[run] >= documents) {
			holds[run] = until
		}
	}
	r.lease.Note(func(c *runs.Control) { c.Holds = holds })
	return nil
}

// end files the report. If it cannot, whoever takes the lease next does.
func (r *restorer) end(ctx context.Context, cause error) (*runs.Report, error) {
	ctx, abort := r.lease.Bind(context.WithoutCancel(ctx))
	defer abort(nil)
	if cause != nil {
		defer time.AfterFunc(grace, func() { abort(errors.New("no time was left to settle")) }).Stop()
	}
	report := r.tally.report(r.run, cause)
	err := r.lease.Commit(func(c *runs.Control) {
		report.Restore.HeldUntil = r.hold(c)
		c.Restore.Report = *report
	})
	if err == nil {
		err = r.SettleRestore(ctx, r.lease)
	}
	if err == nil && cause != nil { // settling has counted the batches that were under way
		var filed *runs.Report
		if filed, err = runs.FindRun(ctx, r.Archive, r.run); err == nil {
			report = filed
		}
	}
	return report, cmp.Or(cause, err)
}

// commit writes one batch to the source. Its ids are durable in the archive before they are in the source.
func (r *restorer) commit(ctx context.Context, batch []*parcel) error {
	if r.lease == nil {
		return nil
	}
	delivery, versions := &runs.Delivery{Kind: batch[0].Kind}, make([]archival.Version, len(batch))
	for i, p := range batch {
		versions[i], delivery.Refs = p.Version, append(delivery.Refs, p.Ref())
		if p.Kind == format.KindRelationship {
			delivery.Keys = append(delivery.Keys, format.RelationshipKey(p.link.Type, p.link.Start, p.link.End).Hash)
		}
	}
	var position format.Marker
	err := r.courier.transact(ctx, batch, protocol{
		name: func(number int64) string {
			position = format.Marker{Run: r.run, Batch: number}
			return position.String()
		},
		beforeCommit: func(w neo4jdb.Writer, ids []int64) error {
			delivery.IDs = ids
			return r.announce(ctx, w, position.Batch, delivery)
		},
		conclude: func(confirmed bool) (bool, error) { return r.conclude(ctx, position, confirmed) },
	})
	if err == nil {
		err = r.Record(ctx, r.run, delivery, versions)
	}
	if err == nil {
		r.lease.Note(func(c *runs.Control) {
			delete(c.Restore.Open, position.Batch)
			if counts := c.Restore.Report.Restore; delivery.Kind == format.KindRelationship {
				counts.Relationships.Restored += int64(len(batch))
			} else {
				counts.Nodes.Restored += int64(len(batch))
			}
		})
	}
	return err
}

// announce saves a batch's ids in the archive, and writes its marker within its transaction.
func (r *restorer) announce(ctx context.Context, w neo4jdb.Writer, batch int64, delivery *runs.Delivery) error {
	r.mutex.Lock()
	for _, id := range delivery.IDs {
		r.created[delivery.Kind == format.KindRelationship].Add(id)
	}
	r.mutex.Unlock()
	if err := r.lease.Announce(r.run, batch, func(c *runs.Control) { c.Restore.Open[batch] = delivery }); err != nil {
		return err
	}
	return r.lease.Mark(ctx, w, neo4jdb.Skipped{})
}

// conclude records whether a batch was committed. Unless the server has confirmed that, the marker says so.
func (r *restorer) conclude(ctx context.Context, position format.Marker, confirmed bool) (committed bool, err error) {
	var announced bool
	r.lease.Read(func(c *runs.Control) { announced = c.Pending != nil && c.Pending.Compare(position) == 0 })
	if !announced {
		return false, nil
	}
	if committed = confirmed; !confirmed {
		if committed, _, err = r.Committed(ctx, r.lease); err != nil {
			return false, err
		}
	}
	r.lease.Note(func(c *runs.Control) { c.ConcludeDelivery(committed) })
	return committed, nil
}

// made reports whether this run has given the id to an entity, so that it is not that of any other.
func (r *restorer) made(kind format.Kind, id int64) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.created[kind == format.KindRelationship].Has(id)
}

// wanted reports whether an entity that is not in the source is to be created. Unless a purge deleted it, or it was
// imported, its absence is the application's doing.
func (r *restorer) wanted(p *parcel) bool {
	return p.purged || r.IncludeDeleted || p.Source.Store == format.ImportedStore
}
