package reconcile

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/placement"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// acceptMarker goes on with a source whose marker is not the archive's, once the user has confirmed it. That is
// recorded as a restore, since a backup has put purged entities back.
func (r Reconciler) acceptMarker(ctx context.Context, session *runs.Session, found markerCheck) error {
	accepted := runs.NewRestoreReport("what the source has again after --rewound")
	session.SaveSoon(func(c *runs.Control) {
		if r.closesGap(found) {
			accepted.Selection = "the archive from a backup"
			accepted.Gap = r.gapTo(c, found.marker)
		}
		c.LastRun = max(c.LastRun, found.marker.Run)
	})
	run, err := session.Start(runs.KindRestore, func(c *runs.Control, report runs.Report) {
		report.Restore = accepted
		c.Restoring = &runs.RestoreState{Report: report}
	})
	if err != nil {
		return err
	}
	switch {
	case r.closesGap(found):
		err = r.closeGap(ctx, session, run)
	case found.ahead:
		slog.Warn("the archive lacks the source's last purges or restores; " +
			"`coldgraph restore --include-deleted` brings back what it still has of such a purge, " +
			"and what such a restore brought back is archived a second time")
	default:
		err = r.rewindTo(ctx, session, run, found.marker)
	}
	if err != nil {
		return err
	}

	report := session.Report(runs.KindRestore)
	if err := r.recount(ctx, report); err != nil {
		return err
	}
	slog.Info("the source is confirmed", "run", run,
		"no_longer_purged", report.Restore.Nodes.Restored+report.Restore.Relationships.Restored,
		"purged_again", report.Nodes.Deleted+report.Relationships.Deleted)
	report.Finish()
	session.SaveSoon(func(c *runs.Control) {
		c.Restoring.Report = *report
		c.Marker = found.marker
	})
	if !r.ReadOnly {
		if err := r.renewMarker(ctx, session, run); err != nil {
			return err
		}
	}
	return r.FinishRestore(ctx, session)
}

// renewMarker writes a marker that no copy of the source has.
func (r Reconciler) renewMarker(ctx context.Context, session *runs.Session, run format.RunID) error {
	protocol := r.protocol(session)
	if err := protocol.Announce(run, 0, func(*runs.Control) {}); err != nil {
		return err
	}
	err := r.Source.Insert(ctx, format.Marker{Run: run}.String(), func(tx neo4jdb.Writer) error {
		return protocol.Write(ctx, tx, neo4jdb.Skipped{})
	})
	if err != nil {
		return err
	}
	session.SaveSoon(func(c *runs.Control) { c.ClosePending(true) })
	return nil
}

// A rewind brings the archive in line with a source that went back to a backup. What a later batch purged, and the
// backup has, gets a version that no receipt lists. What a later run restored, and the backup lacks, gets a receipt. So
// it changes no document and no receipt.
type rewind struct {
	archive  archival.Archive
	locator  *locate.Locator
	recorder placement.Recorder
	store    format.Store
	backup   format.Marker // all that was done after this batch may be lost
	receipts receiptWriter
}

func (r Reconciler) rewindTo(ctx context.Context, session *runs.Session, run format.RunID, backup format.Marker) error {
	locator, err := locate.New(ctx, r.Source, r.Archive, r.Rules)
	if err != nil {
		return err
	}
	w := &rewind{
		archive:  r.Archive,
		locator:  locator,
		recorder: placement.Recorder{Session: session, StoreID: r.Source.StoreID, Run: run, IDsAreNew: true},
		store:    format.StoreOf(r.Source.StoreID),
		backup:   backup,
		receipts: receiptWriter{archive: r.Archive, run: run},
	}
	batches, err := w.laterBatches(ctx)
	if err != nil {
		return err
	}
	// Nodes come first, since a relationship is only recognised between its own ends.
	for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
		session.Meter.Begin("comparing "+kind.String()+"s with the source", 0, int64(len(batches)))
		if err := w.undoRestores(ctx, kind); err != nil {
			return err
		}
		for _, batch := range batches {
			if err := w.undoPurge(ctx, kind, batch); err != nil {
				return err
			}
			session.Meter.Advance(1, 0)
		}
		if err := w.undoEndings(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// laterBatches lists the receipts after the backup, oldest first.
func (w *rewind) laterBatches(ctx context.Context) (batches []format.Marker, err error) {
	err = w.archive.EachReceiptSince(ctx, w.backup.Run, func(receipt *format.Receipt) error {
		if receipt.Position().Compare(w.backup) > 0 {
			batches = append(batches, receipt.Position())
		}
		return nil
	})
	slices.SortFunc(batches, format.Marker.Compare)
	return batches, err
}

// undoRestores gives a receipt to what a later run restored or put back, and the source does not have.
func (w *rewind) undoRestores(ctx context.Context, kind format.Kind) error {
	return w.archive.EachRevisionSince(ctx, kind, w.backup.Run, func(page []archival.Version) error {
		restored, err := w.broughtBackSince(ctx, kind, archival.EntitiesOf(page))
		if err != nil {
			return err
		}
		located, err := w.locator.Locate(ctx, kind, restored)
		if err != nil {
			return err
		}
		var lost []format.Ref
		for _, newest := range located.Missing {
			if newest.Source.Store == w.store {
				lost = append(lost, newest.Ref())
			}
		}
		_, err = w.receipts.add(ctx, kind, lost)
		return err
	})
}

// broughtBackSince returns those of the entities that came into the source by the backup's run or a later one. If one
// that came earlier is missing, the application has deleted it.
func (w *rewind) broughtBackSince(
	ctx context.Context, kind format.Kind, entities []format.Entity,
) ([]format.Entity, error) {
	versions, err := w.archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return nil, err
	}
	purged, err := w.archive.Purged(ctx, slices.Concat(slices.Collect(maps.Values(versions))...))
	if err != nil {
		return nil, err
	}
	wasOutOfSource := func(version format.Header) bool {
		return purged[version.Ref()] != 0 || version.Source.Store == format.ImportedStore
	}
	return slices.DeleteFunc(entities, func(entity format.Entity) bool {
		history := slices.SortedFunc(slices.Values(versions[entity]), format.Header.Compare)
		for i := 1; i < len(history); i++ {
			if wasOutOfSource(history[i-1]) && history[i].Run >= w.backup.Run {
				return false
			}
		}
		return true
	}), nil
}

// undoPurge gives a new version to what a batch deleted, and the source has again under its id and with its content.
func (w *rewind) undoPurge(ctx context.Context, kind format.Kind, batch format.Marker) error {
	receipt, err := w.archive.Receipt(ctx, batch.Run, batch.Batch)
	if err != nil || receipt == nil {
		return err
	}
	versions, err := w.archive.IntactVersions(ctx, kind, receipt.Refs(kind))
	if err != nil {
		return err
	}
	return w.revive(ctx, kind, versions)
}

// undoEndings gives a new version to what the application deleted after the backup, and the source has again.
func (w *rewind) undoEndings(ctx context.Context, kind format.Kind) error {
	return w.archive.EachGoneSince(ctx, kind, w.backup.Run, func(page []archival.Version) error {
		newest, err := locate.NewestVersions(ctx, w.archive, kind, archival.EntitiesOf(page))
		if err != nil {
			return err
		}
		isOlder := func(version archival.Version) bool { return version.Ref() != newest[version.Entity].Ref() }
		return w.revive(ctx, kind, slices.DeleteFunc(page, isOlder))
	})
}

// revive gives a new version to those of the versions that the source has under their ids and with their content.
func (w *rewind) revive(ctx context.Context, kind format.Kind, versions []archival.Version) error {
	versions, err := w.liveAgain(ctx, kind, versions)
	if err != nil || len(versions) == 0 {
		return err
	}
	samePlaces := &runs.Placement{Kind: kind}
	for _, version := range versions {
		samePlaces.IDs = append(samePlaces.IDs, version.Source.ID)
		samePlaces.Keys = append(samePlaces.Keys, version.Key.Hash)
	}
	if err := w.recorder.Record(ctx, samePlaces, versions); err != nil {
		return err
	}
	return w.archive.Refresh(ctx)
}

// liveAgain returns the versions that the source has, less those whose entity or id the archive knows to be live.
func (w *rewind) liveAgain(
	ctx context.Context, kind format.Kind, versions []archival.Version,
) ([]archival.Version, error) {
	verdicts, err := w.locator.LookFor(ctx, versions)
	if err != nil {
		return nil, err
	}
	var found []archival.Version
	var ids []int64
	for i, version := range versions {
		if verdicts[i] == identity.Unchanged {
			found = append(found, version)
			ids = append(ids, version.Source.ID)
		}
	}

	// An equal entity may have been created or restored under that id since.
	headers, err := w.archive.HeadersAt(ctx, kind, w.store, ids)
	if err != nil {
		return nil, err
	}
	entities := archival.EntitiesOf(found)
	equalOccupants := map[int64]format.Entity{}
	for _, version := range found {
		occupants := format.Occupants(headers[version.Source.ID])
		if len(occupants) > 0 && occupants[0].Digest == version.Digest {
			equalOccupants[version.Source.ID] = occupants[0].Entity
			entities = append(entities, occupants[0].Entity)
		}
	}
	located, err := w.locator.Locate(ctx, kind, entities)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(version archival.Version) bool {
		_, isLive := located.Live[version.Entity]
		occupantID, occupantIsLive := located.Live[equalOccupants[version.Source.ID]]
		return isLive || (occupantIsLive && occupantID == version.Source.ID)
	}), nil
}
