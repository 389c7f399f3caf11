package elastic

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
)

// A parallelScan reads its chunks in order, several at once.
type parallelScan struct {
	archive *Archive
	chunks  []Part
	workers int
}

func (s parallelScan) Count() int64 { return countOf(s.chunks) }

func (s parallelScan) Read(ctx context.Context, visit archival.PageVisitor) error {
	return readInParallel(ctx, s.workers, s.chunks, s.archive.Read, func(ctx context.Context, hits []Hit) error {
		return visit(ctx, hitPage(hits))
	})
}

// A hitPage decodes a document only when it is asked for, so that a page needs no second slice.
type hitPage []Hit

func (p hitPage) Len() int { return len(p) }

func (p hitPage) Version(i int) (archival.Version, error) {
	document, err := p[i].Document()
	return archival.Version{Index: p[i].Index, Document: document}, err
}

// readInParallel is readWithRetry for many chunks, of which it reads up to workers at once.
func readInParallel[T any](
	ctx context.Context, workers int, chunks []Part, read chunkReader[T], visit func(context.Context, []T) error,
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
