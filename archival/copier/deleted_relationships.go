package copier

import (
	"context"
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
	gone, err = r.followRecreated(ctx, gone, fates)
	if err != nil {
		return err
	}
	return r.endRelationships(ctx, gone, fates)
}

// exclude takes relationships out of the context that still exist. They get a version with the content that the archive
// has, so that they are known again if they fall due.
func (r review) exclude(ctx context.Context, versions []archival.Version) error {
	batch := &Batch{}
	for _, version := range versions {
		item, err := addCopyOf(batch, version)
		if err != nil {
			return err
		}
		item.Context = false
		item.Excluded = true
		item.supersede(version.Header, r.Writer.Run)
	}
	return r.store(ctx, batch)
}

// addCopyOf adds a draft that equals an archived relationship.
func addCopyOf(batch *Batch, version archival.Version) (*Item, error) {
	content, err := version.Content.Relationship()
	if err != nil {
		return nil, err
	}
	return batch.Add(&format.Draft{Document: version.Document}, strings.Clone(content.Type), nil), nil
}

// store writes items that have their entities and revisions already.
func (r review) store(ctx context.Context, batch *Batch) error {
	if err := r.Writer.create(ctx, batch); err != nil {
		return err
	}
	r.confirm(batch.Items)
	return nil
}
