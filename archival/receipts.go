package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Receipts is the log of what purges have deleted from the source. A receipt is never removed, and only the upgrade
// and a removal change one. The methods that visit receipts pass each one once, in any order.
type Receipts interface {
	// AddReceipt stores a receipt. Doing so twice is harmless: the first one stands.
	AddReceipt(ctx context.Context, receipt *format.Receipt) error
	// Receipt returns one batch's receipt in real time, or nil.
	Receipt(ctx context.Context, run format.RunID, batch int64) (*format.Receipt, error)
	// EachReceiptOf visits the receipts of one run.
	EachReceiptOf(ctx context.Context, run format.RunID, visit func(*format.Receipt) error) error
	// EachReceiptSince visits the receipts of this run and of later ones.
	EachReceiptSince(ctx context.Context, run format.RunID, visit func(*format.Receipt) error) error
	// EachReceiptBetween visits the receipts of the runs after one and through another. CountReceipts counts them.
	EachReceiptBetween(ctx context.Context, after, through format.RunID, visit func(*format.Receipt) error) error
	CountReceipts(ctx context.Context, after, through format.RunID) (int64, error)
	// EachReceiptListing visits the receipts that list one of these Neo4j ids, of the run since and of later ones.
	EachReceiptListing(
		ctx context.Context, kind format.Kind, ids []int64, since format.RunID, visit func(*format.Receipt) error,
	) error
	// Purged maps those of the versions that a receipt lists to the last run that deleted them. They are all nodes
	// or all relationships.
	Purged(ctx context.Context, versions []format.Header) (map[format.Ref]format.RunID, error)
}
