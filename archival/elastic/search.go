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
	err := withRetries(ctx, func() (err error) {
		answer, err = a.once(ctx, a.searchRequest(index, query))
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

func (a *Archive) searchRequest(index string, query object) esapi.SearchRequest {
	return esapi.SearchRequest{
		Index:              []string{index},
		Body:               jsonBody(query),
		Preference:         a.Server.readPreference(),
		RestTotalHitsAsInt: new(true),
	}
}

// checkComplete fails unless every shard took part in a search. The server answers 200 even if some did not.
func (a *Archive) checkComplete(answer gjson.Result) error {
	shards := answer.Get("_shards")
	total := shards.Get("total")
	successful := shards.Get("successful")
	trippedBreaker := shards.Get(`failures.#(reason.type=="` + breakerException + `").reason`)
	switch {
	case trippedBreaker.Exists():
		return a.decodeHTTPError(http.StatusTooManyRequests, trippedBreaker)
	case answer.Get("timed_out").Bool():
		return partialError("the search timed out")
	case !total.Exists() || total.Int() != successful.Int():
		return partialError(fmt.Sprintf("%d of %d shards answered", successful.Int(), total.Int()))
	}
	return nil
}

// aggregateByIndex computes aggregations over the documents that pass filter, and returns a bucket for each index.
func (a *Archive) aggregateByIndex(
	ctx context.Context, kind format.Kind, filter queryFilter, aggregations object,
) ([]gjson.Result, error) {
	query := object{"size": 0, "query": filter, "aggs": object{"indices": byIndex(aggregations)}}
	answer, err := a.search(ctx, a.aliasOf(kind), query)
	return answer.Get("aggregations.indices.buckets").Array(), err
}

func byIndex(aggregations object) object {
	return object{"terms": object{"field": fieldIndex, "size": maxIndices}, "aggs": aggregations}
}
