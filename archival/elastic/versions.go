package elastic

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/sets"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ReadVersions passes visit each of the named versions once, a page at a time. It fails if one is missing or damaged.
func (a *Archive) ReadVersions(
	ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]archival.Version) error,
) error {
	missing, err := a.findVersions(ctx, kind, refs, visit)
	if err != nil || len(missing) == 0 {
		return err
	}
	cause := fmt.Sprintf("a document of %s, which run %s wrote, is missing or damaged",
		missing[0].Entity, missing[0].Run)
	return usererror.New(cause, "`coldgraph verify` lists all damage")
}

// EachIntactVersion is ReadVersions, except that it passes over a version that is missing or damaged.
func (a *Archive) EachIntactVersion(
	ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]archival.Version) error,
) error {
	_, err := a.findVersions(ctx, kind, refs, visit)
	return err
}

// IntactVersions returns those of the named versions that are neither missing nor damaged, in any order.
func (a *Archive) IntactVersions(ctx context.Context, kind format.Kind, refs []format.Ref) ([]archival.Version, error) {
	var versions []archival.Version
	err := a.EachIntactVersion(ctx, kind, refs, func(page []archival.Version) error {
		versions = append(versions, page...)
		return nil
	})
	return versions, err
}

// findVersions passes visit each of the named versions once, and returns those that are missing or damaged.
func (a *Archive) findVersions(
	ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]archival.Version) error,
) (missing []format.Ref, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	wanted := sets.Of(refs)
	err = a.eachIntactPage(ctx, kind, versionsNamed(refs), func(page []archival.Version) error {
		named := page[:0]
		for _, version := range page {
			if wanted[version.Ref()] {
				delete(wanted, version.Ref())
				named = append(named, version)
			}
		}
		return visit(named)
	})
	return slices.Collect(maps.Keys(wanted)), err
}

// EachRelationshipOf passes visit every version of the relationships that end on these nodes, and some others besides.
func (a *Archive) EachRelationshipOf(
	ctx context.Context, nodes []format.Entity, visit func([]archival.Version) error,
) error {
	if len(nodes) == 0 {
		return nil
	}
	return a.eachIntactPage(ctx, format.KindRelationship, endingOn(nodes), visit)
}

// EachRelationshipBetween is EachRelationshipOf for those that end on a node of each list.
func (a *Archive) EachRelationshipBetween(
	ctx context.Context, some, others []format.Entity, visit func([]archival.Version) error,
) error {
	if len(some) == 0 {
		return nil
	}
	return a.eachIntactPage(ctx, format.KindRelationship, and(endingOn(some), endingOn(others)), visit)
}

// EachNewRelationshipOf is EachRelationshipOf for those that this run was the first to archive as due.
func (a *Archive) EachNewRelationshipOf(
	ctx context.Context, nodes []format.Entity, run format.RunID, visit func([]archival.Version) error,
) error {
	if len(nodes) == 0 {
		return nil
	}
	isNew := and(writtenBy(run), a.due(), not(has(fieldWasDue)))
	return a.eachIntactPage(ctx, format.KindRelationship, and(endingOn(nodes), isNew), visit)
}

// EachRevisionSince passes visit what this run and later ones wrote, less the first version of each entity.
func (a *Archive) EachRevisionSince(
	ctx context.Context, kind format.Kind, run format.RunID, visit func([]archival.Version) error,
) error {
	return a.eachIntactPage(ctx, kind, and(writtenSince(run), has(fieldRevised)), visit)
}

// EachGoneSince passes visit the versions that this run, or a later one, found removed by the application.
func (a *Archive) EachGoneSince(
	ctx context.Context, kind format.Kind, run format.RunID, visit func([]archival.Version) error,
) error {
	gone := endedBy(format.Deleted, format.Replaced, format.Withdrawn)
	return a.eachIntactPage(ctx, kind, and(endedAfter(run-1), gone), visit)
}

// eachIntactPage passes visit the intact documents of a selection. After a passing failure it repeats some.
func (a *Archive) eachIntactPage(
	ctx context.Context, kind format.Kind, filter queryFilter, visit func([]archival.Version) error,
) error {
	return a.eachHitPage(ctx, kind, filter, func(hits []searchHit) error { return visit(intactVersionsIn(hits)) })
}

// eachHitPage passes visit the documents of a selection, unchecked. After a passing failure it repeats some.
func (a *Archive) eachHitPage(
	ctx context.Context, kind format.Kind, filter queryFilter, visit func([]searchHit) error,
) error {
	return eachPage(ctx, a, kind, filter, a.readChunk, visit)
}

// intactVersionsIn decodes hits, and leaves out those that do not match their digests.
func intactVersionsIn(hits []searchHit) []archival.Version {
	versions := make([]archival.Version, 0, len(hits))
	for _, hit := range hits {
		if document, err := hit.document(); err == nil {
			versions = append(versions, archival.Version{Index: hit.index, Document: document})
		}
	}
	return versions
}
