package elastic

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
)

// A parallelScan reads its chunks in order, several at once.
type parallelScan struct {
	archive *Archive
	chunks  []scanChunk
	workers int
}

func (s parallelScan) Count() int64 { return countOf(s.chunks) }

func (s parallelScan) Read(ctx context.Context, visit archival.PageVisitor) error {
	visitHits := func(ctx context.Context, hits []searchHit) error { return visit(ctx, hitPage(hits)) }
	return readInParallel(ctx, s.workers, s.chunks, s.archive.readChunk, visitHits)
}

// A hitPage decodes a document only when it is asked for, so that a page needs no second slice.
type hitPage []searchHit

func (p hitPage) Len() int { return len(p) }

func (p hitPage) Version(i int) (archival.Version, error) {
	document, err := p[i].document()
	return archival.Version{Index: p[i].index, Document: document}, err
}

// readInParallel is readWithRetry for many chunks, of which it reads up to workers at once.
func readInParallel[T any](
	ctx context.Context, workers int, chunks []scanChunk, read chunkReader[T], visit func(context.Context, []T) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, chunk := range chunks {
		group.Go(func() error {
			return readWithRetry(ctx, chunk, read, func(page []T) error { return visit(ctx, page) })
		})
	}
	return group.Wait()
}
