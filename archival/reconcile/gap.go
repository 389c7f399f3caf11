package reconcile

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// versionsPerReceipt is the most that one receipt of a gap lists.
const versionsPerReceipt = 5000

// closesGap reports whether the source is ahead of an archive that has just come back from a backup.
func (r Reconciler) closesGap(found markerCheck) bool { return found.ahead && r.RestoredBackup != "" }

// gapTo describes what lies between the archive and a marker that is ahead of it.
func (r Reconciler) gapTo(control *runs.Control, source format.Marker) *runs.Gap {
	gap := &runs.Gap{Backup: r.RestoredBackup, Through: source.String()}
	if control.Marker.Token != "" {
		gap.After = control.Marker.String()
	}
	if source.Run > control.LastRun {
		gap.UnknownRun = source.Run
	}
	return gap
}

// A gapCloser gives a receipt to each due entity that the source lacks. What the application deleted meanwhile cannot
// be told from what was purged, and counts as purged too, so that a restore leaves nothing out.
type gapCloser struct {
	receipts receiptWriter
	locator  *locate.Locator
	holders  *holders.Holders
	// hidden has the nodes that a purge hid and did not remove. The source still has those, and they go back.
	hidden idset.Set
}

func (r Reconciler) closeGap(ctx context.Context, session *runs.Session, run format.RunID) error {
	closer := &gapCloser{receipts: receiptWriter{archive: r.Archive, run: run}}
	var err error
	closer.locator, err = locate.New(ctx, r.Source, r.Archive, r.Rules)
	if err != nil {
		return err
	}
	options := holders.Options{Archive: r.Archive, Store: format.StoreOf(r.Source.StoreID), Run: run}
	session.Read(func(c *runs.Control) { options.OtherStores = c.OtherStores })
	closer.holders, err = holders.Open(ctx, options)
	if err != nil {
		return err
	}
	err = neo4jdb.Retry(ctx, func() error {
		return r.Source.EachHidden(ctx, r.Archive.Names(), func(id int64, _ string) { closer.hidden.Add(id) })
	})
	if err != nil {
		return err
	}

	// Nodes come first, since a relationship is only recognised between its own ends.
	for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
		session.Meter.Begin("comparing "+kind.String()+"s with the source", 0, 0)
		const dueOnly = true
		err := closer.holders.EachUnconfirmed(ctx, kind, dueOnly, func(page []format.Header) error {
			for batch := range slices.Chunk(page, versionsPerReceipt) {
				if err := closer.settle(ctx, kind, batch); err != nil {
					return err
				}
				session.Meter.Advance(0, int64(len(batch)))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// settle lists those of the versions in a receipt that the source lacks. One that is in doubt is listed, so that the
// doubt ends in a duplicate and never in a loss.
func (g *gapCloser) settle(ctx context.Context, kind format.Kind, headers []format.Header) error {
	versions, err := g.receipts.archive.IntactVersions(ctx, kind, archival.RefsOf(headers))
	if err != nil {
		return err
	}
	verdicts, err := g.locator.LookFor(ctx, versions)
	if err != nil {
		return err
	}
	var lacking []format.Ref
	for i, version := range versions {
		isHidden := kind == format.KindNode && g.hidden.Has(version.Source.ID)
		if !verdicts[i].IsSame() && !isHidden {
			lacking = append(lacking, version.Ref())
		}
	}
	receipt, err := g.receipts.add(ctx, kind, lacking)
	if receipt != nil {
		g.holders.NotePurged(receipt) // so that a page which is repeated lists nothing twice
	}
	return err
}
