package rangeread

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Deletion is what one run deleted from the source, by its receipts.
type Deletion struct {
	Run                  format.RunID
	Nodes, Relationships int64
	// Removed counts what it also deleted, and an erasure or an expiry has taken from the archive since.
	Removed int64
	batches []int64 // the numbers of its receipts, in order
}

// FindDeletion counts what a run deleted. A run without receipts gives zeros.
func FindDeletion(ctx context.Context, archive archival.Archive, run format.RunID) (Deletion, error) {
	if err := archive.Refresh(ctx); err != nil {
		return Deletion{}, err
	}
	deletion := Deletion{Run: run}
	err := archive.EachReceiptOf(ctx, run, func(receipt *format.Receipt) error {
		deletion.Nodes += int64(len(receipt.Nodes))
		deletion.Relationships += int64(len(receipt.Relationships))
		deletion.Removed += receipt.RemovedNodes + receipt.RemovedRelationships
		deletion.batches = append(deletion.batches, receipt.Batch)
		return nil
	})
	slices.Sort(deletion.batches)
	return deletion, err
}

// Read passes sink exactly the versions that were deleted. The nodes are Selected, and any other end of a deleted
// relationship comes as Context or as a Neighbour.
func (d Deletion) Read(ctx context.Context, archive archival.Archive, sink Sink, options Options) (Counts, error) {
	query := Query{All: true, Neighbors: true, ForRestore: true, byReceipts: true}
	r, err := newReader(ctx, archive, query, sink, options)
	if err != nil {
		return Counts{}, err
	}
	r.marksNothing = true
	err = r.readDeletedNodes(ctx, d)
	if err == nil {
		err = r.readDeletedRelationships(ctx, d)
	}
	return r.counts, r.watch.After(ctx, err)
}

func (r *reader) readDeletedNodes(ctx context.Context, deletion Deletion) error {
	r.meter.Begin(r.verb+" nodes", 0, deletion.Nodes)
	return r.eachDeleted(ctx, deletion, format.KindNode, func(page []archival.Version) error {
		return r.emitNodes(ctx, asNodes(page, Selected), emittedFlag)
	})
}

func (r *reader) readDeletedRelationships(ctx context.Context, deletion Deletion) error {
	r.meter.Begin(r.verb+" relationships", 0, deletion.Relationships)
	err := r.eachDeleted(ctx, deletion, format.KindRelationship, func(page []archival.Version) error {
		return r.emitOrQueue(ctx, asRelationships(page))
	})
	if err != nil {
		return err
	}
	return r.emitWithNeighbours(ctx, r.pending.take())
}

// eachDeleted passes visit the deleted versions of a kind. It gets the receipts one by one, because a scan of them
// could expire while it waits for a slow sink.
func (r *reader) eachDeleted(
	ctx context.Context, deletion Deletion, kind format.Kind, visit func([]archival.Version) error,
) error {
	var refs []format.Ref
	for i, batch := range deletion.batches {
		receipt, err := r.archive.Receipt(ctx, deletion.Run, batch)
		if err != nil {
			return err
		}
		if receipt == nil {
			return damaged(fmt.Errorf("receipt %d of run %s is missing", batch, deletion.Run))
		}
		refs = append(refs, receipt.Refs(kind)...)
		isLast := i == len(deletion.batches)-1
		if len(refs) < lookUpBatchSize && !isLast {
			continue
		}
		refs, err = r.withoutAcceptedLosses(ctx, kind, refs)
		if err != nil {
			return err
		}
		err = r.archive.ReadVersions(ctx, kind, refs, func(page []archival.Version) error {
			r.meter.Advance(int64(len(page)), 0)
			return visit(page)
		})
		if err != nil {
			return err
		}
		refs = refs[:0]
	}
	return nil
}
