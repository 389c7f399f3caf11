package runs

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A rewind brings the archive in line with a source that went back to a backup. It is recorded as a restore, since the
// backup has put purged entities back: each gets a version that no receipt lists. What a later restore had put back,
// and the backup lacks, gets a receipt. So no document and no receipt is ever changed.
type rewind struct {
	*locator
	run      format.RunID
	from     format.Marker // all that was done after this batch may be lost
	receipts int64
}

// acceptMarker goes on with a source whose marker is not the archive's, once the user has confirmed it.
func (j Job) acceptMarker(ctx context.Context, lease *Lease, marker markerCheck) error {
	var run format.RunID
	err := lease.Commit(func(c *Control) {
		c.LastRun = max(c.LastRun, marker.found.Run)
		run = c.NextRun()
		counts := &RestoreReport{Selection: "what the source has again after --rewound", Conflicts: []Unrestored{}, Deleted: []Unrestored{}}
		c.Restore = &Restoration{Report: Report{Run: run, State: Running, Started: time.Now().UTC(), Tally: NewTally(), Restore: counts}}
	})
	if err != nil {
		return err
	}
	if marker.ahead {
		slog.Warn("the archive lacks the receipts of the source's last purges; `coldgraph restore --include-deleted` brings back what it still has of them")
	} else if err := j.rewindTo(ctx, run, marker.found); err != nil {
		return err
	}
	var report Report
	lease.Read(func(c *Control) { report = c.Restore.Report })
	if err := j.recount(ctx, &report); err != nil {
		return err
	}
	slog.Info("the source is confirmed", "run", run,
		"no_longer_purged", report.Restore.Nodes.Restored+report.Restore.Relationships.Restored,
		"purged_again", report.Nodes.Deleted+report.Relationships.Deleted)
	report.State, report.Finished = Finished, time.Now().UTC()
	lease.Note(func(c *Control) {
		c.Restore.Report, c.Marker = report, marker.found
	})
	if j.Delete {
		if err := j.renewMarker(ctx, lease, run); err != nil {
			return err
		}
	}
	return j.SettleRestore(ctx, lease)
}

// renewMarker writes a marker that no copy of the source has.
func (j Job) renewMarker(ctx context.Context, lease *Lease, run format.RunID) error {
	if err := lease.Announce(run, 0, func(*Control) {}); err != nil {
		return err
	}
	err := j.Source.Insert(ctx, format.Marker{Run: run}.String(), func(w neo4jdb.Writer) error {
		return lease.Mark(ctx, w, neo4jdb.Skipped{})
	})
	if err == nil {
		lease.Note(func(c *Control) { c.Conclude(true) })
	}
	return err
}

func (j Job) rewindTo(ctx context.Context, run format.RunID, from format.Marker) error {
	locator, err := j.newLocator(ctx)
	if err != nil {
		return err
	}
	r := &rewind{locator: locator, run: run, from: from}
	batches, err := r.laterBatches(ctx)
	if err != nil {
		return err
	}
	// Nodes come first, since a relationship is only recognised between its own ends.
	for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
		j.Meter.Begin("comparing "+kind.String()+"s with the source", 0, int64(len(batches)))
		if err := r.undoRestores(ctx, kind); err != nil {
			return err
		}
		for _, batch := range batches {
			if err := r.unpurge(ctx, kind, batch); err != nil {
				return err
			}
			j.Meter.Advance(1, 0)
		}
	}
	return nil
}

// laterBatches lists the receipts after the source's marker, oldest first.
func (r *rewind) laterBatches(ctx context.Context) (batches []format.Marker, err error) {
	err = elastic.Retry(ctx, func() error {
		batches = nil
		return r.Archive.Receipts(ctx, elastic.Since(r.from.Run), func(receipt *format.Receipt) error {
			if receipt.Position().Compare(r.from) > 0 {
				batches = append(batches, receipt.Position())
			}
			return nil
		})
	})
	slices.SortFunc(batches, format.Marker.Compare)
	return batches, err
}

// undoRestores gives a receipt to what a later run restored or put back, and the source does not have.
func (r *rewind) undoRestores(ctx context.Context, kind format.Kind) error {
	later := elastic.And(elastic.Since(r.from.Run), elastic.Has(elastic.Revised))
	return r.Archive.EachPage(ctx, kind, later, func(page []archival.Version) error {
		returned, err := r.onceGone(ctx, kind, entitiesOf(page))
		if err != nil {
			return err
		}
		found, err := r.locate(ctx, kind, returned)
		if err != nil {
			return err
		}
		var lost []format.Ref
		for _, stamp := range found.missing {
			if stamp.Source.Store == r.store {
				lost = append(lost, stamp.Ref())
			}
		}
		return r.fileLost(ctx, kind, lost)
	})
}

// onceGone returns those of the entities that a restore would have brought back at some time: the purged and the imported.
func (r *rewind) onceGone(ctx context.Context, kind format.Kind, entities []format.Entity) ([]format.Entity, error) {
	versions, err := r.Archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return nil, err
	}
	purged, err := r.Archive.Purged(ctx, slices.Concat(slices.Collect(maps.Values(versions))...))
	return slices.DeleteFunc(entities, func(entity format.Entity) bool {
		return !slices.ContainsFunc(versions[entity], func(s format.Header) bool {
			return purged[s.Ref()] != 0 || s.Source.Store == format.ImportedStore
		})
	}), err
}

func (r *rewind) fileLost(ctx context.Context, kind format.Kind, lost []format.Ref) error {
	if len(lost) == 0 {
		return nil
	}
	r.receipts++
	receipt := &format.Receipt{Run: r.run, Batch: r.receipts, At: time.Now().UTC()}
	if kind == format.KindRelationship {
		receipt.Relationships = lost
	} else {
		receipt.Nodes = lost
	}
	if err := r.Archive.AddReceipt(ctx, receipt); err != nil {
		return err
	}
	return r.Archive.Refresh(ctx)
}

// unpurge gives a new version to what a batch deleted, and the source has again under its id and with its content.
func (r *rewind) unpurge(ctx context.Context, kind format.Kind, batch format.Marker) error {
	receipt, err := r.Archive.Receipt(ctx, batch.Run, batch.Batch)
	if err != nil || receipt == nil {
		return err
	}
	versions, err := r.intactVersions(ctx, kind, receipt.Refs(kind))
	if err != nil {
		return err
	}
	if versions, err = r.liveAgain(ctx, kind, versions); err != nil || len(versions) == 0 {
		return err
	}
	delivery := &Delivery{Kind: kind}
	for _, version := range versions {
		delivery.IDs = append(delivery.IDs, version.Source.ID)
		delivery.Keys = append(delivery.Keys, version.Key.Hash)
	}
	if err := r.Record(ctx, r.run, delivery, versions); err != nil {
		return err
	}
	return r.Archive.Refresh(ctx)
}

// liveAgain returns the versions that the source has, less those whose entity or id the archive knows to be live.
func (r *rewind) liveAgain(ctx context.Context, kind format.Kind, versions []archival.Version) ([]archival.Version, error) {
	sightings, err := r.lookFor(ctx, versions)
	if err != nil {
		return nil, err
	}
	var found []archival.Version
	var ids []int64
	for i, version := range versions {
		if sightings[i] == unchanged {
			found, ids = append(found, version), append(ids, version.Source.ID)
		}
	}
	stamps, err := r.Archive.HeadersAt(ctx, kind, r.store, ids)
	if err != nil {
		return nil, err
	}
	// An equal entity may have been created or restored under that id since.
	entities, twins := entitiesOf(found), map[int64]format.Entity{}
	for _, version := range found {
		if latest := format.Occupants(stamps[version.Source.ID]); len(latest) > 0 && latest[0].Digest == version.Digest {
			twins[version.Source.ID] = latest[0].Entity
			entities = append(entities, latest[0].Entity)
		}
	}
	places, err := r.locate(ctx, kind, entities)
	return slices.DeleteFunc(found, func(version archival.Version) bool {
		_, isLive := places.live[version.Entity]
		twinID, twinIsLive := places.live[twins[version.Source.ID]]
		return isLive || (twinIsLive && twinID == version.Source.ID)
	}), err
}

func entitiesOf(versions []archival.Version) []format.Entity {
	entities := make([]format.Entity, len(versions))
	for i, version := range versions {
		entities[i] = version.Entity
	}
	return entities
}
