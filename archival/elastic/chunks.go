package elastic

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	hitsPerPage  = 2500    // for documents that are too small to state their size
	bytesPerPage = 4 << 20 // for the others
)

// sizeTiers group the documents that state their size, so that a few huge ones do not make every page short.
var sizeTiers = []struct {
	name     string // of its aggregation
	from, to int64
}{
	{name: "tier0", from: 0, to: 16 << 10},
	{name: "tier1", from: 16 << 10, to: 256 << 10},
	{name: "tier2", from: 256 << 10, to: 1 << 62},
}

// A scanChunk is what one scroll reads: documents of a selection that lie in one index and are of similar size. Reading
// one index at a time spares the server a merge, and stays under its limit on open scrolls however many labels exist.
type scanChunk struct {
	index    string
	count    int64
	filter   queryFilter
	pageSize int64 // how many documents to ask for at once
	// largest is the size of the largest document, or zero if none states its size.
	largest int64
}

// narrowed returns the chunk's documents that also pass filter. Its count is then only an upper bound.
func (c scanChunk) narrowed(filter queryFilter) scanChunk {
	c.filter = and(c.filter, filter)
	return c
}

func countOf(chunks []scanChunk) int64 {
	var count int64
	for _, chunk := range chunks {
		count += chunk.count
	}
	return count
}

// chunksOf divides the documents of a kind that pass filter. Both kinds of node are always selected together.
func (a *Archive) chunksOf(ctx context.Context, kind format.Kind, filter queryFilter) ([]scanChunk, error) {
	aggregations := object{}
	for _, tier := range sizeTiers {
		aggregations[tier.name] = object{
			"filter": between(fieldSize, tier.from, tier.to),
			"aggs":   object{"largest": object{"max": object{"field": fieldSize}}},
		}
	}
	buckets, err := a.aggregateByIndex(ctx, kind, filter, aggregations)
	if err != nil {
		return nil, err
	}
	var chunks []scanChunk
	for _, bucket := range buckets {
		chunks = append(chunks, chunksOfIndex(bucket, filter)...)
	}
	return chunks, nil
}

// chunksOfIndex makes a chunk of each size tier that an index has documents in, and one of its small documents.
func chunksOfIndex(bucket gjson.Result, filter queryFilter) []scanChunk {
	index := ownName(bucket.Get("key").Str)
	small := scanChunk{index: index, count: bucket.Get("doc_count").Int(), filter: filter, pageSize: hitsPerPage}
	var chunks []scanChunk
	for _, tier := range sizeTiers {
		count := bucket.Get(tier.name + ".doc_count").Int()
		if count == 0 {
			continue
		}
		inTier := between(fieldSize, tier.from, tier.to)
		largest := bucket.Get(tier.name + ".largest.value").Int()
		chunks = append(chunks, scanChunk{
			index:    index,
			count:    count,
			filter:   and(filter, inTier),
			pageSize: max(1, bytesPerPage/largest),
			largest:  largest,
		})
		small = small.narrowed(not(inTier))
		small.count -= count
	}
	if small.count > 0 {
		chunks = append(chunks, small)
	}
	return chunks
}

// A chunkReader passes visit all of a chunk, a page at a time, or fails. It does not retry.
type chunkReader[T any] func(ctx context.Context, chunk scanChunk, visit func([]T) error) error

// readChunk is the chunkReader for whole documents.
func (a *Archive) readChunk(ctx context.Context, chunk scanChunk, visit func([]searchHit) error) error {
	return a.scroll(ctx, chunk.index, object{"size": chunk.pageSize, "query": chunk.filter}, visit)
}

// readChunkHeaders is the chunkReader for headers, which cost a third as much. It leaves out those that are malformed.
func (a *Archive) readChunkHeaders(ctx context.Context, chunk scanChunk, visit func([]format.Header) error) error {
	return a.scroll(ctx, chunk.index, headersQuery(chunk.filter), func(hits []searchHit) error {
		return visit(headersIn(hits))
	})
}

// eachPage reads a selection of any size, one chunk after another. After a passing failure it repeats some pages.
func eachPage[T any](
	ctx context.Context, a *Archive, kind format.Kind, filter queryFilter, read chunkReader[T], visit func([]T) error,
) error {
	chunks, err := a.chunksOf(ctx, kind, filter)
	if err != nil {
		return err
	}
	for _, chunk := range chunks {
		if err := readWithRetry(ctx, chunk, read, visit); err != nil {
			return err
		}
	}
	return nil
}

// readWithRetry starts a chunk again after a passing failure, so visit may see a page twice. An error from visit is
// never a reason to start again, even a transient one: visit may have taken a part of that page already.
func readWithRetry[T any](ctx context.Context, chunk scanChunk, read chunkReader[T], visit func([]T) error) error {
	var visitErr error
	readErr := withRetries(ctx, func() error {
		err := read(ctx, chunk, func(page []T) error {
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
