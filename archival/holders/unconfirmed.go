package holders

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// refsPerSearch is how many of the record's versions one search names.
const refsPerSearch = 5000

// SetConfirmed notes whether the source was found to have the holder of an id, with no other version left under it.
func (h *Holders) SetConfirmed(kind format.Kind, id int64, confirmed bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if confirmed {
		(*h.Confirmed.Of(kind)).Add(id)
	} else {
		(*h.Confirmed.Of(kind)).Remove(id)
	}
}

// IsConfirmed reports what SetConfirmed has noted.
func (h *Holders) IsConfirmed(kind format.Kind, id int64) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return (*h.Confirmed.Of(kind)).Has(id)
}

// ForgetConfirmed makes every holder unconfirmed again.
func (h *Holders) ForgetConfirmed() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.Confirmed = newIDSets()
}

// EachUnconfirmed passes visit the live versions whose ids are not confirmed, or only those of them that were archived
// as due. After a passing failure it repeats some.
func (h *Holders) EachUnconfirmed(
	ctx context.Context, kind format.Kind, dueOnly bool, visit func([]format.Header) error,
) error {
	visitUnconfirmed := func(headers []format.Header) error {
		return visit(slices.DeleteFunc(headers, func(version format.Header) bool {
			isConfirmed := version.Source.Store == h.store && h.IsConfirmed(kind, version.Source.ID)
			return isConfirmed || !h.IsLive(version)
		}))
	}
	recorded, confirmedOthers := h.splitConfirmed(kind)

	// Where the application has deleted nothing, a count shows that.
	others := archival.HolderQuery{After: h.Through, DueOnly: dueOnly}
	count, err := h.archive.CountHolders(ctx, kind, others)
	if err != nil {
		return err
	}
	if count != confirmedOthers {
		if err := h.archive.EachHolder(ctx, kind, others, visitUnconfirmed); err != nil {
			return err
		}
	}

	for batch := range recorded.Batches(refsPerSearch) {
		if err := h.archive.EachNamedHolder(ctx, kind, batch, dueOnly, visitUnconfirmed); err != nil {
			return err
		}
	}
	return nil
}

// splitConfirmed returns the record's versions that are not confirmed, and counts the confirmed ids that it lacks.
func (h *Holders) splitConfirmed(kind format.Kind) (unconfirmed archival.VersionSet, confirmedOthers int64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	confirmed := *h.Confirmed.Of(kind)
	others := confirmed.Clone()
	unconfirmed = h.Unpurged.Of(kind).Clone()
	unconfirmed.RemoveAll(*h.purged.Of(kind))
	for _, ids := range unconfirmed {
		others.RemoveAll(ids)
		ids.RemoveAll(confirmed)
	}
	return unconfirmed, others.Len()
}
