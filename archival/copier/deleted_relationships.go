package copier

import (
	"context"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// relationships reviews versions of relationships. The nodes must have been reviewed.
func (r review) relationships(ctx context.Context, versions []format.Header) error {
	linked := r.linkedSets()
	found := copies{}
	others := map[int64]*neo4jdb.Relationship{} // neither due nor context
	read := func(visit func(*neo4jdb.Relationship) error) error {
		const detail = neo4jdb.WithProperties | neo4jdb.WithEndTimes | neo4jdb.WithEndLabels
		return r.Selection.Relationships(ctx, r.idsInSource(versions), detail, func(live *neo4jdb.Relationship) error {
			isLinked := linked.Has(live.Start.Labels) || linked.Has(live.End.Labels)
			if live.Due() || (isLinked && live.CanBeContext(r.Drafter.LeaveOut)) {
				return visit(live)
			}
			live.Properties = nil
			others[live.ID] = live
			return nil
		})
	}
	if err := r.copyRelationships(ctx, read, r.collectInto(found)); err != nil {
		return err
	}

	missing, superseded := found.sortOut(versions)
	if err := r.Writer.Holders.End(ctx, format.KindRelationship, superseded); err != nil {
		return err
	}
	return r.reviewMissing(ctx, missing, others)
}

// reviewMissing ends the relationships that no copy has met, unless they are among the others.
func (r review) reviewMissing(
	ctx context.Context, missing []format.Header, others map[int64]*neo4jdb.Relationship,
) error {
	damaged := map[format.Ref]format.Header{}
	for _, version := range missing {
		damaged[version.Ref()] = version
	}
	refs := archival.RefsOf(missing)
	err := r.Writer.Archive.EachIntactVersion(ctx, format.KindRelationship, refs, func(page []archival.Version) error {
		for _, version := range page {
			delete(damaged, version.Ref())
		}
		return r.reviewIntact(ctx, page, others)
	})
	if err != nil {
		return err
	}

	// Nothing is known of their ends, so they count as history, and a range that needs one fails.
	var ended []archival.EndedVersion
	for _, version := range damaged {
		if others[version.Source.ID] == nil {
			ended = append(ended, r.ending(version, format.Deleted))
		}
	}
	return r.Writer.Holders.End(ctx, format.KindRelationship, ended)
}

func (r review) reviewIntact(
	ctx context.Context, page []archival.Version, others map[int64]*neo4jdb.Relationship,
) error {
	fates, err := r.fatesOfEnds(ctx, page)
	if err != nil {
		return err
	}

	var gone, leaving []archival.Version
	for _, version := range page {
		live := others[version.Source.ID]
		ends := [2]int64{fates[version.Start.Entity].liveID(), fates[version.End.Entity].liveID()}
		archived := identity.Archived{Document: &version.Document}
		switch {
		case live == nil || !identity.CompareBetween(archived, r.Drafter.Store, live, ends).IsSame():
			gone = append(gone, version)
		case version.Context:
			leaving = append(leaving, version)
		default:
			r.Writer.Holders.SetConfirmed(format.KindRelationship, version.Source.ID, true)
		}
	}
	if err := r.exclude(ctx, leaving); err != nil {
		return err
	}
	return r.endRelationships(ctx, gone, fates)
}

// exclude takes relationships out of the context that still exist. They get a version with the content that the archive
// has, so that they are known again if they fall due.
func (r review) exclude(ctx context.Context, versions []archival.Version) error {
	batch := &Batch{}
	for _, version := range versions {
		content, err := version.Content.Relationship()
		if err != nil {
			return err
		}
		draft := &format.Draft{Document: version.Document}
		draft.Context = false
		draft.Excluded = true
		item := batch.Add(draft, strings.Clone(content.Type), nil)
		item.supersede(version.Header, r.Writer.Run)
	}
	if err := r.Writer.create(ctx, batch); err != nil {
		return err
	}
	r.confirm(batch.Items)
	return nil
}

func (r review) endRelationships(ctx context.Context, gone []archival.Version, fates map[format.Entity]fate) error {
	var ended []archival.EndedVersion
	var dependents, onceDue []format.Entity
	for _, version := range gone {
		cause := causeOf(version.Header, fates[version.Start.Entity], fates[version.End.Entity])
		ended = append(ended, r.ending(version.Header, cause))
		switch {
		case cause != format.Withdrawn:
		case version.Owner == format.StartSide:
			dependents = append(dependents, version.End.Entity)
		case version.Owner == format.EndSide:
			dependents = append(dependents, version.Start.Entity)
		case version.WasDue && !version.IsDue():
			onceDue = append(onceDue, version.Entity)
		}
	}

	// These come first, since only a relationship without an ending leads to them again after a kill.
	if err := r.withdrawLastDue(ctx, format.KindNode, dependents); err != nil {
		return err
	}
	if err := r.withdrawLastDue(ctx, format.KindRelationship, onceDue); err != nil {
		return err
	}
	r.tally.DeletedByApplication.Relationships += int64(len(gone))
	return r.Writer.Holders.End(ctx, format.KindRelationship, ended)
}

// causeOf says whether a relationship that the source no longer has is history, or was taken from a node that lived on.
func causeOf(relationship format.Header, start, end fate) format.Cause {
	var isHistory bool
	switch relationship.Owner {
	case format.StartSide:
		isHistory = start.deleted
	case format.EndSide:
		isHistory = end.deleted
	case format.NeitherSide:
		standsAlone := !relationship.Time.IsZero() && !start.wasDue && !end.wasDue
		isHistory = start.deleted || end.deleted || standsAlone
	}
	if isHistory {
		return format.Deleted
	}
	return format.Withdrawn
}

// withdrawLastDue takes entities out of the ranges in which they were archived, unless they are still due or were
// purged.
func (r review) withdrawLastDue(ctx context.Context, kind format.Kind, entities []format.Entity) error {
	versions, err := r.Writer.Archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return err
	}
	var lastDue []format.Header
	for _, entity := range entities {
		if version := format.NewestDue(versions[entity]); !version.Ending.IsZero() {
			lastDue = append(lastDue, version)
		}
	}
	purged, err := r.Writer.Archive.Purged(ctx, lastDue)
	if err != nil {
		return err
	}

	var ended []archival.EndedVersion
	for _, version := range slices.DeleteFunc(lastDue, func(v format.Header) bool { return purged[v.Ref()] != 0 }) {
		version.Ending.Cause = format.Withdrawn
		ended = append(ended, archival.EndedVersion{Ref: version.Ref(), Ending: version.Ending})
	}
	return r.Writer.Holders.End(ctx, kind, ended)
}
