package archival

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A Restoration is a restore whose report is not filed yet. Its new ids are noted here before each commit, and become
// versions after it. So the archive never names an id that was not committed, which Neo4j may give to a stranger.
type Restoration struct {
	Report Report              `json:"report"`
	Open   map[int64]*Delivery `json:"open,omitempty"` // by batch
}

// A Delivery is one transaction of a restore, all nodes or all relationships.
type Delivery struct {
	Kind format.Kind   `json:"kind"`
	Refs []format.Ref  `json:"refs"`           // each entity's newest version
	IDs  []int64       `json:"ids"`            // where each is put
	Keys []format.Hash `json:"keys,omitempty"` // of relationships, between their new ends
}

// RestoreTransaction names a batch's transaction in Neo4j.
func RestoreTransaction(run format.RunID, batch int64) string {
	return fmt.Sprintf("restore-%s-%d", run, batch)
}

// Record stores each entity's version at its new place, so that the next copy finds it unchanged. versions are in the
// order of Refs, and a zero one is skipped. Doing so twice is harmless.
func (j Job) Record(ctx context.Context, run format.RunID, d *Delivery, versions []elastic.Version) error {
	store, writes := format.StoreOf(j.Source.StoreID), make([]*elastic.Write, 0, len(versions))
	for i, version := range versions {
		if version.Kind == 0 {
			continue
		}
		draft := &format.Draft{Document: version.Document}
		draft.Supersede(version.Stamp, run)
		if draft.Place = (format.Place{Store: store, ID: d.IDs[i]}); d.Kind == format.Link {
			draft.Key = format.Key{Hash: d.Keys[i]}
		}
		writes = append(writes, &elastic.Write{Index: version.Index, Document: &draft.Document})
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

// Landed waits for a batch's transaction to end, and reports for each entity whether the source has it at its new id.
// If most are there the batch was committed, and the application has edited or deleted the others since.
func (j Job) Landed(ctx context.Context, name string, d *Delivery, versions []elastic.Version) (landed []bool, committed bool, err error) {
	if err := j.Source.AwaitPurge(ctx, name); err != nil {
		return nil, false, err
	}
	var live map[element]format.Stamp
	err = neo4jdb.Retry(ctx, func() (err error) {
		if d.Kind == format.Link {
			live, err = j.readStamps(ctx, nil, d.IDs)
		} else {
			live, err = j.readStamps(ctx, d.IDs, nil)
		}
		return err
	})
	landed, found := make([]bool, len(d.IDs)), 0
	for i, id := range d.IDs {
		if now, was := live[element{d.Kind == format.Link, id}], versions[i]; d.Kind == format.Link {
			landed[i] = now.Key.Hash == d.Keys[i]
		} else {
			landed[i] = now.Digest == was.Digest || (!was.Key.IsZero() && now.Key == was.Key)
		}
		if landed[i] {
			found++
		}
	}
	return landed, 2*found > len(landed), err
}

// SettleRestore records what a restore's open batches committed, and files its report.
func (j Job) SettleRestore(ctx context.Context, lease *Lease) error {
	var report Report
	var open map[int64]*Delivery
	lease.Read(func(c *Control) {
		if c.Restore != nil {
			if report = c.Restore.Report; c.Store == j.Source.StoreID { // another store cannot say
				open = maps.Clone(c.Restore.Open)
			}
		}
	})
	if report.Run == 0 {
		return nil
	}
	for _, batch := range slices.Sorted(maps.Keys(open)) {
		if err := j.settleDelivery(ctx, report.Run, batch, open[batch]); err != nil {
			return fmt.Errorf("settle the restore %s: %w", report.Run, err)
		}
	}
	if report.State != Finished {
		if err := j.recount(ctx, &report); err != nil {
			return err
		}
	}
	if err := File(ctx, j.Archive, &report); err != nil {
		return err
	}
	return lease.Commit(func(c *Control) { c.Restore = nil })
}

func (j Job) settleDelivery(ctx context.Context, run format.RunID, batch int64, d *Delivery) error {
	versions, position := make([]elastic.Version, len(d.Refs)), map[format.Ref]int{}
	for i, ref := range d.Refs {
		position[ref] = i
	}
	err := j.Archive.ReadVersions(ctx, d.Kind, d.Refs, func(page []elastic.Version) error {
		for _, version := range page {
			versions[position[version.Ref()]] = version
		}
		return nil
	})
	if err != nil {
		return err
	}
	landed, committed, err := j.Landed(ctx, RestoreTransaction(run, batch), d, versions)
	if err != nil {
		return err
	}
	for i := range versions {
		if !committed && !landed[i] {
			versions[i] = elastic.Version{}
		}
	}
	return j.Record(ctx, run, d, versions)
}

// recount gives a restore that did not finish the counts of what it did put back.
func (j Job) recount(ctx context.Context, report *Report) (err error) {
	if err := j.Archive.Refresh(ctx); err != nil {
		return err
	}
	restored, written := *report.Restore, elastic.Terms(elastic.Run, int64(report.Run))
	if restored.Nodes.Restored, err = j.Archive.Count(ctx, format.DueNode, written); err == nil {
		restored.Relationships.Restored, err = j.Archive.Count(ctx, format.Link, written)
	}
	report.State, report.Restore = Stopped, &restored
	return err
}
