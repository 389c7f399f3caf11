package lifecycle

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// chooseRelationships adds the versions of relationships to the change. It looks at those of the expired nodes, at
// those with an old time of their own, and at the context that has ended.
func (e *expiry) chooseRelationships(ctx context.Context) error {
	decide := func(page []archival.StoredVersion) error {
		versions := make([]*format.Document, len(page))
		for i := range page {
			versions[i] = &page[i].Document
		}
		waiting, err := e.awaitingPurge(ctx, versions)
		if err != nil {
			return err
		}
		var ends map[format.Entity]format.Header
		if e.held.hasRange() {
			ends, err = readDueEnds(ctx, e.archive, page)
		}
		for _, version := range versions {
			e.decide(version, waiting.Has(version.Ref()), e.held.holdOn(version, ends) != nil)
		}
		return err
	}
	if err := e.archive.EachAgedRelationship(ctx, e.age(), decide); err != nil {
		return err
	}
	if err := eachPageOfRelationships(ctx, e.archive, e.expired, decide); err != nil {
		return err
	}
	e.spared.HeldRelationships = e.heldRelationships.len()

	// A version of the context is shown as of its run, and does not stand in for a later one.
	spares := func(version format.Header) bool { return version.Context || e.heldRelationships.has(version.Entity) }
	return e.change.addEarlierVersions(ctx, e.archive, e.revised, spares)
}

// decide adds a version to the change, or else its ends to linked.
func (e *expiry) decide(relationship *format.Document, awaitsPurge, isHeld bool) {
	goes := e.hasExpired(relationship) && !awaitsPurge
	if goes && isHeld {
		e.heldRelationships.add(relationship.Entity)
		goes = false
	}
	if !goes {
		e.linked.addEnds(relationship)
		return
	}

	e.change.add(relationship.Header)
	if relationship.Revision > 1 && !relationship.Context {
		e.revised.add(relationship.Entity)
	}
	for _, end := range [...]format.Entity{relationship.Start.Entity, relationship.End.Entity} {
		if e.neighbours.has(end) {
			e.others.add(end)
		}
	}
}

// hasExpired reports whether no remaining range shows a version, other than as a link that leads out of it.
func (e *expiry) hasExpired(relationship *format.Document) bool {
	switch {
	case relationship.Context:
		return !e.remaining.Has(relationship.Header)
	case relationship.Excluded && !relationship.WasDue && e.remaining.EndedEarlier(relationship.Header):
		return true // It only says that the relationship has left the context, and must not keep its ends for ever.
	case !relationship.Time.IsZero():
		return e.isOld(relationship.Header)
	}
	start, end := relationship.Start, relationship.End
	// A closed range may show an expired node as its context, and then keeps the relationships to it.
	keepsItFor := func(remaining, expired format.End) bool {
		return !remaining.Time.IsZero() && !e.expired.has(remaining.Entity) && e.lingering.has(expired.Entity)
	}
	return e.expired.hasEnd(relationship) && !keepsItFor(start, end) && !keepsItFor(end, start)
}
