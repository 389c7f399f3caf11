package reconcile

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A receiptWriter records that the source lacks entities, though no known batch has deleted them.
type receiptWriter struct {
	archive archival.Archive
	run     format.RunID
	written int64
}

// add stores a receipt for the versions, and makes it visible. It returns nil if there are none.
func (w *receiptWriter) add(ctx context.Context, kind format.Kind, lacking []format.Ref) (*format.Receipt, error) {
	if len(lacking) == 0 {
		return nil, nil
	}
	w.written++
	receipt := &format.Receipt{Run: w.run, Batch: w.written, At: time.Now().UTC()}
	if kind == format.KindRelationship {
		receipt.Relationships = lacking
	} else {
		receipt.Nodes = lacking
	}
	if err := w.archive.AddReceipt(ctx, receipt); err != nil {
		return nil, err
	}
	return receipt, w.archive.Refresh(ctx)
}
