package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// PreviewExpiry returns the record that Expire would have, also along with the refusal of a guard. It writes nothing.
func (j Job) PreviewExpiry(ctx context.Context, before time.Time) (*Record, error) {
	return j.preview(ctx, func(ctx context.Context) (*removal, error) { return j.planExpiry(ctx, before) })
}

// Expire removes the data with a time before one, and the context that only such data needs. Every range from that time
// on stays as it is, apart from its links to what has expired.
func (j Job) Expire(ctx context.Context, before time.Time) (*Record, error) {
	return j.remove(ctx, func(ctx context.Context) (*removal, error) { return j.planExpiry(ctx, before) })
}

// An expiry chooses the versions that go. It decides on the nodes' age first (expire_nodes.go), then on the
// relationships (expire_relationships.go), and last on the nodes again, since one stays if a relationship of it does.
type expiry struct {
	archive archival.Archive
	zone    *time.Location
	before  time.Time
	held    covers
	// remaining says which context the ranges from before on need.
	remaining rangeread.ContextSpan
	// lastPurge is the last run, if that was a purge, and expiredEarlier what had expired before this expiry.
	lastPurge      format.RunID
	expiredEarlier time.Time

	change *change
	spared Spared

	// expired has the nodes whose time is over. lingering has those of them that the archive also has otherwise: as
	// context that a remaining range shows, or with a later time.
	expired, lingering entitySet
	// others has the nodes that may lose versions without having expired. neighbours has those that are archived only
	// as the end of a relationship; one joins the others when it loses a relationship.
	others, neighbours entitySet
	// linked has the ends of the relationships that were looked at, and stay.
	linked entitySet
	// revised has the relationships that lose a version after their first.
	revised           entitySet
	heldRelationships entitySet
}

func (j Job) planExpiry(ctx context.Context, before time.Time) (*removal, error) {
	j.Meter.Begin("finding what has expired", 0, 0)
	e, err := j.newExpiry(ctx, before)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{e.findOldNodes, e.chooseRelationships, e.chooseNodes} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}

	var timed runs.EntityCounts
	extent, err := e.change.measure(ctx, j.Archive, func(page []archival.StoredVersion) error {
		for _, version := range page {
			if version.IsDue() && !version.WasDue && !version.Time.IsZero() {
				timed.Add(version.Kind, 1)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	record := Record{
		Kind:    Expiry,
		By:      j.By,
		Started: time.Now().UTC(),
		Before:  before,
		Extent:  extent,
		Spared:  e.spared,
	}
	return &removal{Record: record, change: e.change, holdsEver: e.held.holdsEver}, j.checkShare(ctx, timed)
}

func (j Job) newExpiry(ctx context.Context, before time.Time) (*expiry, error) {
	held, err := readCovers(ctx, j.Archive, j.Zone)
	if err != nil {
		return nil, err
	}
	remaining, err := rangeread.ContextSpanOf(ctx, j.Archive, before, time.Time{})
	if err != nil {
		return nil, err
	}
	control, err := runs.LoadControl(ctx, j.Archive)
	if err != nil {
		return nil, err
	}
	last, err := runs.FindRun(ctx, j.Archive, control.LastRun)
	if err != nil {
		return nil, err
	}
	var lastPurge format.RunID
	if last != nil && last.Delete {
		lastPurge = last.Run
	}
	return &expiry{
		lastPurge:         lastPurge,
		expiredEarlier:    control.Removal.ExpiredBefore,
		archive:           j.Archive,
		zone:              j.Zone,
		before:            before,
		held:              held,
		remaining:         remaining,
		change:            newChange(),
		expired:           entitySet{},
		lingering:         entitySet{},
		others:            entitySet{},
		neighbours:        entitySet{},
		linked:            entitySet{},
		revised:           entitySet{},
		heldRelationships: entitySet{},
	}, nil
}

// age selects a little more than is old, because a date without a zone may have been stored under another one.
func (e *expiry) age() archival.Age {
	return archival.Age{Before: e.before.Add(archival.MaxZoneShift), EndedBy: e.remaining.EndedAfter}
}

func (e *expiry) isOld(version format.Header) bool {
	return !version.Time.IsZero() && version.TimeIn(e.zone).Before(e.before)
}

// awaitingPurge picks the versions that had expired before, and that the last run copied again in order to purge them,
// but could not purge yet. The next run can, once a backup has them. If they went now, it would copy them once more.
func (e *expiry) awaitingPurge(ctx context.Context, versions []*format.Document) (archival.VersionSet, error) {
	var copiedAgain []format.Header
	for _, version := range versions {
		if version.Run == e.lastPurge && e.hadExpired(version) {
			copiedAgain = append(copiedAgain, version.Header)
		}
	}
	purged, err := e.archive.Purged(ctx, copiedAgain)
	waiting := archival.VersionSet{}
	for _, version := range copiedAgain {
		if purged[version.Ref()] == 0 {
			waiting.Add(version.Ref())
		}
	}
	return waiting, err
}

// hadExpired reports whether copies pass over a version. One without a time of its own goes by those of its ends.
func (e *expiry) hadExpired(version *format.Document) bool {
	isEarlier := func(at time.Time) bool { return !at.IsZero() && at.Before(e.expiredEarlier) }
	if !version.Time.IsZero() {
		return isEarlier(version.Time)
	}
	return isEarlier(version.Start.Time) || isEarlier(version.End.Time)
}

// checkShare is the purge's guard against a mistyped age. It weighs the entities with a time of their own.
func (j Job) checkShare(ctx context.Context, expiring runs.EntityCounts) error {
	if expiring.Total() == 0 {
		return nil
	}
	contents, err := j.Archive.CountContents(ctx, j.Zone)
	if err != nil {
		return err
	}
	archived := runs.EntityCounts{Nodes: countTimed(contents.Nodes), Relationships: countTimed(contents.Relationships)}
	return guard.CheckExpiry(expiring, archived, j.Settings.MaxDeletePercent).Refusal()
}

func countTimed(counts archival.KindCounts) (timed int64) {
	for _, inIndex := range counts.First {
		for _, inMonth := range inIndex.Months {
			timed += inMonth
		}
	}
	return timed
}

// noteExpiry has later copies pass over what an expiry removes. Data that no run has reached yet was never archived,
// and so has not expired.
func (j Job) noteExpiry(ctx context.Context, session *runs.Session, record *Record) error {
	if record.Kind != Expiry {
		return nil
	}
	reports, err := runs.FiledRuns(ctx, j.Archive)
	if err != nil {
		return fmt.Errorf("note the expiry: %w", err)
	}
	var reached time.Time
	for _, report := range reports {
		reached = later(reached, report.Cutoff)
	}
	expired := slices.MinFunc([]time.Time{record.Before, reached}, time.Time.Compare)
	return session.SaveNow(func(c *runs.Control) { c.Removal.ExpiredBefore = later(c.Removal.ExpiredBefore, expired) })
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
