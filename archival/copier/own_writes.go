package copier

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// A search sees only what was written before the last refresh. If the writer missed its own version under an id, it
// would give the next one the same revision, or begin a second entity.

func (w *Writer) noteWritten(kind format.Kind, ids []int64) {
	w.refreshing.Lock()
	defer w.refreshing.Unlock()
	for _, id := range ids {
		w.written.Of(kind).Add(id)
		w.unseen.Of(kind).Add(id)
	}
}

// occupancies returns what the archive has under some ids, with what the writer has just written.
func (w *Writer) occupancies(ctx context.Context, kind format.Kind, ids []int64) (map[int64]holders.Occupancy, error) {
	if w.IsSoleAuthor {
		ids = w.writtenAmong(kind, ids)
	}
	if err := w.seeOwnWrites(ctx, kind, ids); err != nil {
		return nil, err
	}
	return w.Holders.At(ctx, kind, ids)
}

func (w *Writer) writtenAmong(kind format.Kind, ids []int64) []int64 {
	w.refreshing.Lock()
	defer w.refreshing.Unlock()
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return !w.written.Of(kind).Has(id) })
}

// seeOwnWrites refreshes the archive if the writer has written under one of the ids since it last did.
func (w *Writer) seeOwnWrites(ctx context.Context, kind format.Kind, ids []int64) error {
	w.refreshing.Lock()
	isStale := slices.ContainsFunc(ids, w.unseen.Of(kind).Has)
	w.refreshing.Unlock()
	if !isStale {
		return nil
	}
	return w.Refresh(ctx)
}

// seeOwnNodes is seeOwnWrites for a caller that knows nodes by their entities, and not by their present ids.
func (w *Writer) seeOwnNodes(ctx context.Context) error {
	w.refreshing.Lock()
	isStale := w.unseen.Nodes.Len() > 0
	w.refreshing.Unlock()
	if !isStale {
		return nil
	}
	return w.Refresh(ctx)
}

// Refresh makes all that was written so far visible.
func (w *Writer) Refresh(ctx context.Context) error {
	w.refreshing.Lock()
	defer w.refreshing.Unlock()
	if err := w.Archive.Refresh(ctx); err != nil {
		return err
	}
	w.unseen = archival.PerKind[idset.Set]{}
	return nil
}
