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

// A Part is what one scroll reads: documents of a selection that lie in one index and are of similar size. Reading
// one index at a time spares the server a merge, and stays under its limit on open scrolls however many labels exist.
type Part struct {
	Index  string
	Count  int64
	filter Filter
	page   int64 // how many documents to ask for at once
	// largest is the size of the largest document, or zero if none states its size.
	largest int64
}

// Narrow returns the chunk's documents that also pass filter. Its Count is then only an upper bound.
func (c Part) Narrow(filter Filter) Part {
	c.filter = And(c.filter, filter)
	return c
}

func countOf(chunks []Part) int64 {
	var count int64
	for _, chunk := range chunks {
		count += chunk.Count
	}
	return count
}

// Parts divides the documents of a kind that pass filter. Both kinds of node are always selected together.
func (a *Archive) Parts(ctx context.Context, kind format.Kind, filter Filter) ([]Part, error) {
	aggregations := object{}
	for _, tier := range sizeTiers {
		aggregations[tier.name] = object{
			"filter": Span(size, tier.from, tier.to),
			"aggs":   object{"largest": object{"max": object{"field": size}}},
		}
	}
	buckets, err := a.aggregateByIndex(ctx, kind, filter, aggregations)
	if err != nil {
		return nil, err
	}
	var chunks []Part
	for _, bucket := range buckets {
		chunks = append(chunks, chunksOfIndex(bucket, filter)...)
	}
	return chunks, nil
}

// chunksOfIndex makes a chunk of each size tier that an index has documents in, and one of its small documents.
func chunksOfIndex(bucket gjson.Result, filter Filter) []Part {
	index := ownName(bucket.Get("key").Str)
	small := Part{Index: index, Count: bucket.Get("doc_count").Int(), filter: filter, page: hitsPerPage}
	var chunks []Part
	for _, tier := range sizeTiers {
		count := bucket.Get(tier.name + ".doc_count").Int()
		if count == 0 {
			continue
		}
		inTier := Span(size, tier.from, tier.to)
		largest := bucket.Get(tier.name + ".largest.value").Int()
		chunks = append(chunks, Part{
			Index:   index,
			Count:   count,
			filter:  And(filter, inTier),
			page:    max(1, bytesPerPage/largest),
			largest: largest,
		})
		small = small.Narrow(Not(inTier))
		small.Count -= count
	}
	if small.Count > 0 {
		chunks = append(chunks, small)
	}
	return chunks
}

// A chunkReader passes visit all of a chunk, a page at a time, or fails. It does not retry.
type chunkReader[T any] func(ctx context.Context, chunk Part, visit func([]T) error) error

// Read is the chunkReader for whole documents.
func (a *Archive) Read(ctx context.Context, chunk Part, visit func([]Hit) error) error {
	return a.scroll(ctx, chunk.Index, object{"size": chunk.page, "query": chunk.filter}, visit)
}

// ReadHeaders is the chunkReader for headers, which cost a third as much. It leaves out those that are malformed.
func (a *Archive) ReadHeaders(ctx context.Context, chunk Part, visit func([]format.Header) error) error {
	return a.scroll(ctx, chunk.Index, headersQuery(chunk.filter), func(hits []Hit) error {
		return visit(headersIn(hits))
	})
}

// readWithRetry starts a chunk again after a passing failure, so visit may see a page twice. An error from visit is
// never a reason to start again, even a transient one: visit may have taken a part of that page already.
func readWithRetry[T any](ctx context.Context, chunk Part, read chunkReader[T], visit func([]T) error) error {
	var visitErr error
	readErr := Retry(ctx, func() error {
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
