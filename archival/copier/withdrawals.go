package copier

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// endRelationships gives an ending to relationships that the source no longer has, and to what went with them.
func (r review) endRelationships(ctx context.Context, gone []archival.Version, fates map[format.Entity]fate) error {
	relinked, err := r.findRelinked(ctx, gone, fates)
	if err != nil {
		return err
	}
	var ended []archival.EndedVersion
	var ties []archival.Version
	var onceDue []format.Entity
	for _, version := range gone {
		cause := causeOf(version.Header, fates[version.Start.Entity], fates[version.End.Entity])
		if relinked[version.Ref()] {
			cause = format.Withdrawn
		}
		ended = append(ended, r.ending(version.Header, cause))
		switch {
		case cause != format.Withdrawn:
		case version.Owner != format.NeitherSide:
			ties = append(ties, version)
		case version.WasDue && !version.IsDue():
			onceDue = append(onceDue, version.Entity)
		}
	}

	// These come first, since only a relationship without an ending leads to them again after a kill.
	if err := r.withdrawDependents(ctx, ties, fates); err != nil {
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

// An attachment is a node's relationships of one type and direction.
type attachment struct {
	node  format.Entity
	side  format.Side
	index string
}

func attachmentsOf(relationship archival.Version) (start, end attachment) {
	return attachment{relationship.Start.Entity, format.StartSide, relationship.Index},
		attachment{relationship.End.Entity, format.EndSide, relationship.Index}
}

// findRelinked returns those of the relationships that went with a deleted end, and in place of which a due end that
// lived on has got another in this run. That is how duplicates are merged, and the node must not have both.
func (r review) findRelinked(
	ctx context.Context, gone []archival.Version, fates map[format.Entity]fate,
) (map[format.Ref]bool, error) {
	lost := map[attachment][]format.Ref{}
	var survivors []format.Entity
	for _, version := range gone {
		survivor, other := attachmentsOf(version)
		if fates[survivor.node].deleted {
			survivor, other = other, survivor
		}
		if fates[other.node].deleted && !fates[survivor.node].deleted && fates[survivor.node].wasDue {
			lost[survivor] = append(lost[survivor], version.Ref())
			survivors = append(survivors, survivor.node)
		}
	}

	relinked := map[format.Ref]bool{}
	visit := func(page []archival.Version) error {
		for _, version := range page {
			start, end := attachmentsOf(version)
			for _, ref := range slices.Concat(lost[start], lost[end]) {
				if ref.Entity != version.Entity {
					relinked[ref] = true
				}
			}
		}
		return nil
	}
	return relinked, r.Writer.Archive.EachNewRelationshipOf(ctx, survivors, r.Writer.Run, visit)
}
