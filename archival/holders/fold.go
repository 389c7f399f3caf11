package holders

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// maxFoldedAtOnce bounds the documents whose receipts are in memory together, unless one run wrote more.
const maxFoldedAtOnce = 20_000_000

var bothKinds = [...]format.Kind{format.KindNode, format.KindRelationship}

// fold brings the record up to a run. Without a receipt, or documents of another store, the record would leave nothing
// out, so it stays as it is.
func (h *Holders) fold(ctx context.Context, through format.RunID) error {
	if through <= h.Through {
		return nil
	}
	receipts, err := h.archive.CountReceipts(ctx, h.Through, through)
	if err != nil || (receipts == 0 && !h.otherStores) {
		return err
	}
	return h.foldInSteps(ctx, through)
}

// foldInSteps halves a span of runs until it is small enough.
func (h *Holders) foldInSteps(ctx context.Context, through format.RunID) error {
	documents, err := h.countThrough(ctx, through)
	if err != nil {
		return err
	}
	if documents-h.Documents > maxFoldedAtOnce && through > h.Through+1 {
		if err := h.foldInSteps(ctx, h.Through+(through-h.Through)/2); err != nil {
			return err
		}
		return h.foldInSteps(ctx, through)
	}

	purged, err := h.readReceipts(ctx, h.Through, through)
	if err != nil {
		return err
	}
	for _, kind := range bothKinds {
		h.Unpurged.Of(kind).RemoveAll(*purged.Of(kind))
	}
	for _, kind := range []format.Kind{format.KindNode, format.KindContextNode, format.KindRelationship} {
		if err := h.addUnpurged(ctx, kind, through, *purged.Of(kind)); err != nil {
			return err
		}
	}
	h.Through = through
	h.Documents = documents
	return nil
}

// readReceipts returns what the runs after one and through another have purged.
func (h *Holders) readReceipts(
	ctx context.Context, after, through format.RunID,
) (archival.PerKind[archival.VersionSet], error) {
	purged := archival.NewVersionSets()
	return purged, h.archive.EachReceiptBetween(ctx, after, through, func(receipt *format.Receipt) error {
		addReceipt(purged, receipt)
		return nil
	})
}

func addReceipt(purged archival.PerKind[archival.VersionSet], receipt *format.Receipt) {
	for _, kind := range bothKinds {
		for _, ref := range receipt.Refs(kind) {
			purged.Of(kind).Add(ref)
		}
	}
}

// addUnpurged adds the versions of exactly one kind that the runs after the record's have written, and not purged.
func (h *Holders) addUnpurged(
	ctx context.Context, kind format.Kind, through format.RunID, purged archival.VersionSet,
) error {
	unended, err := h.archive.CountUnended(ctx, kind, h.Through, through)
	if err != nil {
		return err
	}
	// A run has often purged all that it wrote. Counts show that, except that a purged version of another store may
	// have an ending.
	purgedAll := kind != format.KindContextNode && !h.otherStores && unended == purged.CountAfter(h.Through)
	if unended == 0 || purgedAll {
		return nil
	}
	return h.archive.EachUnended(ctx, kind, h.Through, through, func(headers []format.Header) error {
		for _, header := range headers {
			if header.Source.Store == h.store && !purged.Has(header.Ref()) {
				h.Unpurged.Of(kind).Add(header.Ref())
			}
		}
		return nil
	})
}
