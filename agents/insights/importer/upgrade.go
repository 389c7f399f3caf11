package importer

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/reconcile"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/upgrade"
)

// upgradeArchive mends what format 1 stored. That takes the archive's own source, which an import need not have. It can
// do without the mending, unless that is half done.
func (im *importer) upgradeArchive(ctx context.Context) error {
	if upgrade.IsDue(im.session) && im.Source != nil && im.session.HasStore(im.Source.StoreID) {
		archiving := rules.Rules{Settings: im.Settings, Zone: im.Zone}
		reconciler := reconcile.Reconciler{Source: im.Source, Archive: im.Archive, Rules: archiving, ReadOnly: true}
		err := reconciler.Run(ctx, im.session)
		if err == nil {
			options := upgrade.Options{Session: im.session, Source: im.Source, Rules: archiving, Stop: ctx}
			return upgrade.Run(ctx, options)
		}
		if !archival.IsRefusal(err) {
			return err
		}
	}
	_, err := runs.BeginWatch(ctx, im.Archive)
	return err
}
