package elastic

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A lookup fetches a selection that fits in memory, and decodes each hit as a T.
type lookup[T any] struct {
	kind   format.Kind
	filter queryFilter

	// One search with this query is tried first.
	query  object
	decode func([]searchHit) []T
	// countsLarge says that the query leaves large documents out, and counts them in an aggregation named "large".
	countsLarge bool

	// If that search leaves anything out, the selection is read again, chunk by chunk.
	read chunkReader[T]
}

func (l lookup[T]) run(ctx context.Context, a *Archive) ([]T, error) {
	answer, err := a.search(ctx, a.aliasOf(l.kind), with(l.query, object{"sort": "_doc"}))
	if err != nil {
		return nil, err
	}
	hits, _ := hitsOf(answer)
	if len(hits) >= maxHits || (l.countsLarge && answer.Get("aggregations.large.doc_count").Int() > 0) {
		return l.runInChunks(ctx, a)
	}
	return l.decode(hits), nil
}

func (l lookup[T]) runInChunks(ctx context.Context, a *Archive) ([]T, error) {
	chunks, err := a.chunksOf(ctx, l.kind, l.filter)
	if err != nil {
		return nil, err
	}
	var found []T
	for _, chunk := range chunks {
		before := len(found)
		err := withRetries(ctx, func() error {
			found = found[:before] // drops what a failed attempt added
			return l.read(ctx, chunk, func(page []T) error {
				found = append(found, page...)
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// documentsQuery counts the large documents instead of returning them, so that one answer stays small.
func documentsQuery(filter queryFilter) object {
	return object{
		"size":        maxHits,
		"query":       filter,
		"post_filter": not(has(fieldSize)),
		"aggs":        object{"large": object{"filter": has(fieldSize)}},
	}
}

// lookUpHits returns a selection that fits in memory.
func (a *Archive) lookUpHits(ctx context.Context, kind format.Kind, filter queryFilter) ([]searchHit, error) {
	return lookup[searchHit]{
		kind:        kind,
		filter:      filter,
		query:       documentsQuery(filter),
		decode:      func(hits []searchHit) []searchHit { return hits },
		countsLarge: true,
		read:        a.readChunk,
	}.run(ctx, a)
}
