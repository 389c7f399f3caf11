package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// An IDWindow is the Neo4j ids from From up to, but not including, To, in any store.
type IDWindow struct{ From, To int64 }

// Has reports whether an id is in the window.
func (w IDWindow) Has(id int64) bool { return w.From <= id && id < w.To }

// An Edit changes the documents of a page in place, or leaves them as they are.
type Edit func(page []Version) error

// A Rewriter has what only the upgrade from format 1 needs. Only the owner of the lease may use it to write.
type Rewriter interface {
	// CountWindow counts the versions that were read under the ids of a window, or whose entity began under one.
	CountWindow(ctx context.Context, kind format.Kind, window IDWindow) (int64, error)
	// HeadersInWindow returns the headers of what CountWindow counts.
	HeadersInWindow(ctx context.Context, kind format.Kind, window IDWindow) ([]format.Header, error)
	// EachReceiptInWindow visits, once each, the receipts that list an id of a window or one of the others.
	EachReceiptInWindow(
		ctx context.Context, kind format.Kind, window IDWindow, others []int64, visit func(*format.Receipt) error,
	) error
	// EachEndTime visits the relationships that the runs after one wrote, and that have an end which began under an id
	// of a window or under one of the others. It passes each time that their ends had, in milliseconds, and opens no
	// document. After a passing failure it repeats some.
	EachEndTime(
		ctx context.Context, after format.RunID, window IDWindow, others []int64, visit func(format.Ref, int64),
	) error

	// RewriteVersions passes edit the named versions that are intact, and perhaps some others of their runs. It stores
	// each that edit has changed in place of the old one. After a passing failure it passes some again, as they were.
	RewriteVersions(ctx context.Context, kind format.Kind, refs []format.Ref, edit Edit) error
	// RewriteRelationshipsOf is RewriteVersions for what DocumentReader.EachRelationshipOf finds.
	RewriteRelationshipsOf(ctx context.Context, nodes []format.Entity, edit Edit) error
	// ReplaceReceipt stores a receipt in place of that of the same batch.
	ReplaceReceipt(ctx context.Context, receipt *format.Receipt) error
}
