// Package placement records in the archive that entities are in the source again, and under which ids.
//
// It changes no receipt. Each such entity gets a new version with the same content, which no receipt lists. So it
// no longer counts as purged, and the next copy finds it unchanged.
package placement

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/locate"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A Recorder writes the new versions of one run. Recording a placement twice is harmless.
type Recorder struct {
	Session *runs.Session
	StoreID string // of the source
	Run     format.RunID
	// IDsAreNew says that the run has written under none of the placed ids before, which spares a look-up.
	IDsAreNew bool
}

// Record stores a new version of each entity. versions are in the order of the placement, and a zero one is skipped.
func (r Recorder) Record(ctx context.Context, placement *runs.Placement, versions []archival.Version) error {
	store := format.StoreOf(r.StoreID)
	occupants, err := r.occupantsOf(ctx, placement, store)
	if err != nil {
		return err
	}
	writes := make([]*archival.Write, 0, len(versions))
	for i, version := range versions {
		if version.IsZero() {
			continue
		}
		draft := &format.Draft{Document: version.Document}
		draft.Supersede(version.Header, r.Run)
		move(&draft.Header, store, placement, i)
		r.follow(&draft.Header, occupants[draft.Source.ID])
		writes = append(writes, &archival.Write{Index: version.Index, Document: &draft.Document})
	}
	if err := r.Session.Archive.Create(ctx, writes); err != nil {
		return err
	}
	for _, write := range writes {
		if write.Rejected != nil {
			return fmt.Errorf("record the new place of %s: %w", write.Document.Entity, write.Rejected)
		}
	}
	return nil
}

// occupantsOf returns, by id, the versions that the archive has under a placement's new ids.
func (r Recorder) occupantsOf(
	ctx context.Context, placement *runs.Placement, store format.Store,
) (map[int64][]format.Header, error) {
	if r.IDsAreNew {
		return map[int64][]format.Header{}, nil
	}
	if err := r.Session.Archive.Refresh(ctx); err != nil {
		return nil, err
	}
	return r.Session.Archive.HeadersAt(ctx, placement.Kind, store, placement.IDs)
}

// follow raises a version's revision above those that the run has given to others under its id. Neo4j may hand out an
// id twice in one run, and only the revision then tells which of the two holds it, or was purged.
func (r Recorder) follow(version *format.Header, occupants []format.Header) {
	for _, other := range occupants {
		if other.Run == r.Run && other.Entity != version.Entity {
			version.Revision = max(version.Revision, other.Revision+1)
		}
	}
}

// RecordCommitted reads the versions of placements that are known to be committed, and records them. It records
// nothing if their ids are those of another store than the source's.
func (r Recorder) RecordCommitted(ctx context.Context, placements ...*runs.Placement) error {
	if !r.Session.HasStore(r.StoreID) {
		return nil
	}
	for _, placement := range placements {
		versions, err := r.readVersions(ctx, placement)
		if err != nil {
			return err
		}
		if err := r.Record(ctx, placement, versions); err != nil {
			return err
		}
	}
	return r.Session.Archive.Refresh(ctx)
}

// RecordFound is for a placement of which no marker can tell the outcome. It records the entities that the source has
// unchanged under their new ids. An edited one is not recorded, so that a doubt ends in a duplicate and never in a
// loss.
func (r Recorder) RecordFound(ctx context.Context, placement *runs.Placement, locator *locate.Locator) error {
	versions, err := r.readVersions(ctx, placement)
	if err != nil {
		return err
	}
	store := format.StoreOf(r.StoreID)
	moved := slices.Clone(versions)
	for i := range moved {
		move(&moved[i].Header, store, placement, i)
	}
	verdicts, err := locator.LookFor(ctx, moved)
	if err != nil {
		return err
	}
	for i := range versions {
		if verdicts[i] != identity.Unchanged {
			versions[i] = archival.Version{}
		}
	}
	if err := r.Record(ctx, placement, versions); err != nil {
		return err
	}
	// The next placement may be their relationships, which are recognised by these versions.
	return r.Session.Archive.Refresh(ctx)
}

// readVersions returns a placement's versions in its order. One that is missing or damaged is zero.
func (r Recorder) readVersions(ctx context.Context, placement *runs.Placement) ([]archival.Version, error) {
	intact, err := r.Session.Archive.IntactVersions(ctx, placement.Kind, placement.Refs)
	if err != nil {
		return nil, err
	}
	position := make(map[format.Ref]int, len(placement.Refs))
	for i, ref := range placement.Refs {
		position[ref] = i
	}
	versions := make([]archival.Version, len(placement.Refs))
	for _, version := range intact {
		versions[position[version.Ref()]] = version
	}
	return versions, nil
}

// move gives the header of a placement's i-th entity its new id.
func move(header *format.Header, store format.Store, placement *runs.Placement, i int) {
	header.Source = format.SourceID{Store: store, ID: placement.IDs[i]}
	if placement.Kind == format.KindRelationship {
		header.Key = format.Key{Hash: placement.Keys[i]}
	}
}
