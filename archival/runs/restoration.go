package runs

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Restoration is a restore whose report is not filed yet. Its new ids are noted here before each commit, and become
// versions after it. So the archive never names an id that was not committed, which Neo4j may give to a stranger.
type Restoration struct {
	Report Report              `json:"report"`
	Open   map[int64]*Delivery `json:"open,omitempty"` // by batch
}

// report returns the report, which shows the open batches as unsettled.
func (r *Restoration) report() Report {
	report := r.Report
	for _, delivery := range r.Open {
		report.Unsettled.add(delivery.Kind, len(delivery.Refs))
	}
	return report
}

// A Delivery is entities that one transaction puts into the source, all nodes or all relationships.
type Delivery struct {
	Kind format.Kind   `json:"kind"`
	Refs []format.Ref  `json:"refs"`           // each entity's newest version
	IDs  []int64       `json:"ids"`            // where each is put
	Keys []format.Hash `json:"keys,omitempty"` // of relationships, between their new ends
}

// move gives the stamp of the i-th entity its new place.
func (d *Delivery) move(i int, stamp *format.Header, store format.Store) {
	stamp.Source = format.SourceID{Store: store, ID: d.IDs[i]}
	if d.Kind == format.KindRelationship {
		stamp.Key = format.Key{Hash: d.Keys[i]}
	}
}

// Record stores each entity's version at its new place, so that the next copy finds it unchanged. No receipt lists that
// version, so the entity is no longer purged. versions are in the order of Refs, and a zero one is skipped. Doing so
// twice is harmless.
func (j Job) Record(ctx context.Context, run format.RunID, d *Delivery, versions []archival.Version) error {
	store, writes := format.StoreOf(j.Source.StoreID), make([]*archival.Write, 0, len(versions))
	for i, version := range versions {
		if version.Kind == 0 {
			continue
		}
		draft := &format.Draft{Document: version.Document}
		draft.Supersede(version.Header, run)
		d.move(i, &draft.Header, store)
		writes = append(writes, &archival.Write{Index: version.Index, Document: &draft.Document})
	}
	if err := j.Archive.Create(ctx, writes); err != nil {
		return err
	}
	for _, write := range writes {
		if write.Rejected != nil {
			return fmt.Errorf("record the new place of %s: %w", write.Document.Entity, write.Rejected)
		}
	}
	return nil
}

// versionsOf returns a delivery's versions in the order of its Refs. One that is missing or damaged is zero.
func (j Job) versionsOf(ctx context.Context, d *Delivery) ([]archival.Version, error) {
	intact, err := j.intactVersions(ctx, d.Kind, d.Refs)
	versions, position := make([]archival.Version, len(d.Refs)), map[format.Ref]int{}
	for i, ref := range d.Refs {
		position[ref] = i
	}
	for _, version := range intact {
		versions[position[version.Ref()]] = version
	}
	return versions, err
}

// recordDeliveries is Record for what is known to be committed. Ids of another store are not recorded.
func (j Job) recordDeliveries(ctx context.Context, lease *Lease, run format.RunID, deliveries ...*Delivery) error {
	if !j.sameStore(lease) {
		return nil
	}
	for _, delivery := range deliveries {
		versions, err := j.versionsOf(ctx, delivery)
		if err != nil {
			return err
		}
		if err := j.Record(ctx, run, delivery, versions); err != nil {
			return err
		}
	}
	return j.Archive.Refresh(ctx)
}

// ConcludeDelivery ends the pending transaction of a restore, and forgets its delivery unless it was committed.
func (c *Control) ConcludeDelivery(committed bool) {
	if !committed && c.Pending != nil {
		delete(c.Restore.Open, c.Pending.Batch)
	}
	c.Conclude(committed)
}

// SettleRestore records what a restore's open batches committed, and files its report.
func (j Job) SettleRestore(ctx context.Context, lease *Lease) error {
	var report Report
	lease.Read(func(c *Control) {
		if c.Restore != nil {
			report = c.Restore.Report
		}
	})
	if report.Run == 0 {
		return nil
	}
	if err := j.settleDeliveries(ctx, lease, report.Run); err != nil {
		return fmt.Errorf("settle the restore %s: %w", report.Run, err)
	}
	if report.State != Finished {
		report.State = Stopped
		if err := j.recount(ctx, &report); err != nil {
			return err
		}
	}
	if err := File(ctx, j.Archive, &report); err != nil {
		return err
	}
	return lease.Commit(func(c *Control) { c.Restore = nil })
}

func (j Job) settleDeliveries(ctx context.Context, lease *Lease, run format.RunID) error {
	var pending bool
	lease.Read(func(c *Control) { pending = c.Pending != nil })
	if pending {
		committed, _, err := j.Committed(ctx, lease)
		if err != nil {
			return err
		}
		lease.Note(func(c *Control) { c.ConcludeDelivery(committed) })
	}
	var open map[int64]*Delivery
	var last format.Marker
	lease.Read(func(c *Control) { open, last = maps.Clone(c.Restore.Open), c.Marker })
	for _, batch := range slices.Sorted(maps.Keys(open)) {
		var err error
		if last.Run == run && batch <= last.Batch {
			err = j.recordDeliveries(ctx, lease, run, open[batch])
		} else if j.sameStore(lease) {
			err = j.recordLanded(ctx, run, open[batch])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recount gives a restore's report the counts of what the archive shows that it did.
func (j Job) recount(ctx context.Context, report *Report) (err error) {
	if err := j.Archive.Refresh(ctx); err != nil {
		return err
	}
	restored, written := *report.Restore, elastic.Terms(elastic.Run, int64(report.Run))
	report.Restore = &restored
	if restored.Nodes.Restored, err = j.Archive.Count(ctx, format.KindDueNode, written); err != nil {
		return err
	}
	if restored.Relationships.Restored, err = j.Archive.Count(ctx, format.KindRelationship, written); err != nil {
		return err
	}
	// Only a rewind has receipts.
	return elastic.Retry(ctx, func() error {
		report.Nodes, report.Relationships = Counts{}, Counts{}
		return j.Archive.Receipts(ctx, written, func(receipt *format.Receipt) error {
			nodes, links := int64(len(receipt.Nodes)), int64(len(receipt.Relationships))
			report.Nodes.add(Counts{Seen: nodes, Deleted: nodes})
			report.Relationships.add(Counts{Seen: links, Deleted: links})
			return nil
		})
	})
}
