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

// A chunkReader passes visit all of a chunk, a page at a time, and does not retry.
type chunkReader[T any] func(ctx context.Context, source Part, visit func([]T) error) error

// readInParallel is readWithRetry for many chunks, of which it reads up to workers at once.
func readInParallel[T any](
	ctx context.Context, workers int, chunks []Part, read chunkReader[T], visit func(context.Context, []T) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, source := range chunks {
		group.Go(func() error {
			return readWithRetry(ctx, source, read, func(page []T) error { return visit(ctx, page) })
		})
	}
	return group.Wait()
}

// readWithRetry starts a chunk again after a passing failure, so visit may see a page twice. An error from visit is
// never a reason to start again, even a transient one: visit may have taken a part of that page already.
func readWithRetry[T any](ctx context.Context, source Part, read chunkReader[T], visit func([]T) error) error {
	var visitErr error
	readErr := Retry(ctx, func() error {
		err := read(ctx, source, func(page []T) error {
			visitErr = visit(page)
			return visitErr
		})
		if visitErr != nil {
			return nil
		}
		return err
	})
	if visitErr != nil {
		return visitErr
	}
	return readErr
}
