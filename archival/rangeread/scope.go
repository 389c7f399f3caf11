package rangeread

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// A scope is a query together with the archive that it is put to.
type scope struct {
	archive   archival.Archive
	query     Query
	selection archival.Range // the query as the archive takes it, with the archive's indices
	reports   []runs.Report  // of all runs, oldest first
	moment    moment
	watch     runs.Watch
	timeline  subject.Timeline // set by checkLosses

	// These are the losses that concern the range. Only a reading by receipts goes on with an open one.
	accepted, open loss.Losses
	// contextWasLost says that the moment is that of a run which copied lost context again.
	contextWasLost bool
	// dropsDangling is set after an accepted loss of nodes. A relationship with a missing end is then counted and left
	// out, and does not fail the read.
	dropsDangling bool
}

// openScope makes all that was written visible. It fails if a part of the archive cannot be read, or if documents are
// gone that the range may need.
func openScope(ctx context.Context, archive archival.Archive, query Query) (scope, error) {
	if err := archive.CheckHealth(ctx); err != nil {
		return scope{}, err
	}
	watch, err := runs.BeginWatch(ctx, archive)
	if err != nil {
		return scope{}, err
	}
	// The reports are read before the refresh, so that all which they speak of is visible.
	opened, err := describeScope(ctx, archive, query)
	if err != nil {
		return scope{}, err
	}
	opened.watch = watch
	err = opened.checkLosses(ctx)
	return opened, err
}

// describeScope is openScope without its checks.
func describeScope(ctx context.Context, archive archival.Archive, query Query) (scope, error) {
	if query.unresolved != nil {
		return scope{}, errUnresolved
	}
	query = query.spellOutAllYears()
	reports, filed, err := runs.AllRuns(ctx, archive)
	if err != nil {
		return scope{}, err
	}
	indices, err := archive.Indices(ctx)
	if err != nil {
		return scope{}, err
	}
	opened := scope{
		archive:   archive,
		query:     query,
		selection: query.toRange(indices),
		reports:   reports,
		moment:    momentOf(query, reports, filed),
	}
	opened.selection.Slack = zoneSlack(query.Zone, reports)
	return opened, nil
}

// zoneSlack is how far outside a range the archive may have stored a time without a zone that is inside it.
func zoneSlack(zone *time.Location, reports []runs.Report) time.Duration {
	hasOtherZone := func(report runs.Report) bool {
		return len(report.Basis.Rules) > 0 && report.Basis.Timezone != zone.String()
	}
	if zone == nil || !slices.ContainsFunc(reports, hasOtherZone) {
		return 0
	}
	return archival.MaxZoneShift
}
