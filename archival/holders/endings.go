package holders

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// End gives versions their endings. They are all nodes or all relationships.
func (h *Holders) End(ctx context.Context, kind format.Kind, versions []archival.EndedVersion) error {
	if err := h.archive.End(ctx, kind, versions); err != nil {
		return err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, version := range versions {
		h.Unpurged.Of(kind).Remove(version.Ref)
	}
	return nil
}

// Superseded is the ending of a version to which a run has written a successor.
func Superseded(version format.Header, by format.RunID) archival.EndedVersion {
	return archival.EndedVersion{Ref: version.Ref(), Ending: format.Ending{Run: by, Cause: format.Superseded}}
}

// endSuperseded ends the versions that have a successor and no ending. A copy ends them as it goes, so these are left
// by one that was killed, by a restore, or by format 1.
func (h *Holders) endSuperseded(ctx context.Context) error {
	const entitiesAtOnce = 2000
	ended := false
	for _, kind := range bothKinds {
		err := h.archive.EachRevisionAfter(ctx, kind, h.Tidied, func(revisions []format.Header) error {
			for batch := range slices.Chunk(revisions, entitiesAtOnce) {
				superseded, err := h.findSuperseded(ctx, kind, batch)
				if err != nil {
					return err
				}
				ended = ended || len(superseded) > 0
				if err := h.End(ctx, kind, superseded); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if !ended {
		return nil
	}
	return h.archive.Refresh(ctx)
}

// findSuperseded returns the ending for the version before each of these revisions, unless it has one or was purged.
func (h *Holders) findSuperseded(
	ctx context.Context, kind format.Kind, revisions []format.Header,
) (superseded []archival.EndedVersion, err error) {
	entities := make([]format.Entity, len(revisions))
	for i, revision := range revisions {
		entities[i] = revision.Entity
	}
	versions, err := h.archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return nil, err
	}
	for _, revision := range revisions {
		var previous format.Header
		for _, version := range versions[revision.Entity] {
			if version.Compare(revision) < 0 && version.Compare(previous) > 0 {
				previous = version
			}
		}
		// The record cannot tell whether a version of another store was purged, and an ending does no harm there.
		isForeign := !previous.IsZero() && previous.Source.Store != h.store && previous.Ending.IsZero()
		if isForeign || (!previous.IsZero() && h.IsLive(previous)) {
			superseded = append(superseded, Superseded(previous, revision.Run))
		}
	}
	return superseded, nil
}
