package elastic

import (
	"context"
	"fmt"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	maxHits    = 10000 // the server's default limit for one answer
	maxIndices = 10000 // the most buckets that an aggregation by index asks for
)

// search returns an answer in which every shard took part. An archive that has no such index yet gives an empty one.
func (a *Archive) search(ctx context.Context, index string, query object) (gjson.Result, error) {
	var answer gjson.Result
	err := Retry(ctx, func() (err error) {
		answer, err = a.once(ctx, searchRequest(index, query))
		if err != nil {
			return err
		}
		return a.checkComplete(answer)
	})
	if err != nil && !isMissingIndex(err) {
		return gjson.Result{}, fmt.Errorf("search %s: %w", index, err)
	}
	return answer, nil
}

func searchRequest(index string, query object) esapi.SearchRequest {
	return esapi.SearchRequest{Index: []string{index}, Body: jsonBody(query), RestTotalHitsAsInt: new(true)}
}

// checkComplete fails unless every shard took part in a search. The server answers 200 even if some did not.
func (a *Archive) checkComplete(answer gjson.Result) error {
	shards := answer.Get("_shards")
	total := shards.Get("total")
	successful := shards.Get("successful")
	trippedBreaker := shards.Get(`failures.#(reason.type=="` + breakerException + `").reason`)
	switch {
	case trippedBreaker.Exists():
		return a.decodeRefusal(http.StatusTooManyRequests, trippedBreaker)
	case answer.Get("timed_out").Bool():
		return partialError("the search timed out")
	case !total.Exists() || total.Int() != successful.Int():
		return partialError(fmt.Sprintf("%d of %d shards answered", successful.Int(), total.Int()))
	}
	return nil
}

// aggregateByIndex computes aggregations over the documents that pass filter, and returns a bucket for each index.
func (a *Archive) aggregateByIndex(
	ctx context.Context, kind format.Kind, filter Filter, aggregations object,
) ([]gjson.Result, error) {
	query := object{"size": 0, "query": filter, "aggs": object{"indices": byIndex(aggregations)}}
	answer, err := a.search(ctx, a.Alias(kind), query)
	return answer.Get("aggregations.indices.buckets").Array(), err
}

func byIndex(aggregations object) object {
	return object{"terms": object{"field": fieldIndex, "size": maxIndices}, "aggs": aggregations}
}

// A lookup fetches a selection that fits in memory, and decodes each hit as a T.
type lookup[T any] struct {
	kind   format.Kind
	filter Filter

	// One search with this query is tried first.
	query  object
	decode func([]Hit) []T
	// countsLarge says that the query leaves large documents out, and counts them in an aggregation named "large".
	countsLarge bool

	// If that search leaves anything out, the selection is read again, chunk by chunk.
	read chunkReader[T]
}

func (l lookup[T]) run(ctx context.Context, a *Archive) ([]T, error) {
	answer, err := a.search(ctx, a.Alias(l.kind), with(l.query, object{"sort": "_doc"}))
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
	chunks, err := a.Parts(ctx, l.kind, l.filter)
	if err != nil {
		return nil, err
	}
	var found []T
	for _, chunk := range chunks {
		before := len(found)
		err := Retry(ctx, func() error {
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
func documentsQuery(filter Filter) object {
	return object{
		"size":        maxHits,
		"query":       filter,
		"post_filter": Not(Has(size)),
		"aggs":        object{"large": object{"filter": Has(size)}},
	}
}

// Documents returns a selection that fits in memory.
func (a *Archive) Documents(ctx context.Context, kind format.Kind, filter Filter) ([]Hit, error) {
	return lookup[Hit]{
		kind:        kind,
		filter:      filter,
		query:       documentsQuery(filter),
		decode:      func(hits []Hit) []Hit { return hits },
		countsLarge: true,
		read:        a.Read,
	}.run(ctx, a)
}
