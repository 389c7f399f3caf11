package elastic

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	maxHits    = 10000 // the server's default limit for one answer
	maxIndices = 10000
	pageHits   = 2500
	pageBytes  = 4 << 20
	scrollLife = 5 * time.Minute
)

// A Hit is a stored document. Its id and source share memory with the whole page, so clone those that outlive it.
type Hit struct {
	Index, ID, Source string
	stamp             string // alone, when no source was asked for
}

// Document parses the hit and proves it against its digest; see format.ParseDocument.
func (h Hit) Document() (format.Document, error) {
	document, err := format.ParseDocument(h.ID, h.Source)
	if err != nil {
		err = fmt.Errorf("document %s in %s: %w", h.ID, h.Index, err)
	}
	return document, err
}

func stampsQuery(filter Filter) object {
	return object{"size": maxHits, "query": filter, "stored_fields": "_none_", "docvalue_fields": []string{"stamp"}}
}

func stampsOf(hits []Hit) []format.Header {
	stamps := make([]format.Header, 0, len(hits))
	for _, hit := range hits {
		if stamp, err := format.ParseHeader(hit.stamp); err == nil {
			stamps = append(stamps, stamp)
		}
	}
	return stamps
}

// Headers returns the stamps of a selection that fits in memory.
func (a *Archive) Headers(ctx context.Context, kind format.Kind, filter Filter) ([]format.Header, error) {
	return lookUp(ctx, a, kind, filter, stampsQuery(filter), stampsOf, a.ReadHeaders)
}

// Documents returns a selection that fits in memory.
func (a *Archive) Documents(ctx context.Context, kind format.Kind, filter Filter) ([]Hit, error) {
	return lookUp(ctx, a, kind, filter, documentsQuery(filter), func(hits []Hit) []Hit { return hits }, a.Read)
}

// documentsQuery counts the large documents instead of returning them, so that one answer stays small.
func documentsQuery(filter Filter) object {
	return object{"size": maxHits, "query": filter, "post_filter": Not(Has(size)), "aggs": object{"large": object{"filter": Has(size)}}}
}

// lookUp tries one search, and reads part by part if that leaves anything out.
func lookUp[T any](ctx context.Context, a *Archive, kind format.Kind, filter Filter, query object,
	convert func([]Hit) []T, read func(context.Context, Part, func([]T) error) error,
) ([]T, error) {
	answer, err := a.search(ctx, a.Alias(kind), with(query, object{"sort": "_doc"}))
	if err != nil {
		return nil, err
	}
	hits, _ := hitsOf(answer)
	if len(hits) < maxHits && (query["aggs"] == nil || answer.Get("aggregations.large.doc_count").Int() == 0) {
		return convert(hits), nil
	}
	parts, err := a.Parts(ctx, kind, filter)
	var found []T
	for i := 0; i < len(parts) && err == nil; i++ {
		before := len(found)
		err = Retry(ctx, func() error {
			found = found[:before]
			return read(ctx, parts[i], func(page []T) error {
				found = append(found, page...)
				return nil
			})
		})
	}
	return found, err
}

// search returns a whole answer. An archive that has no such index yet gives an empty one.
func (a *Archive) search(ctx context.Context, index string, query object) (answer gjson.Result, err error) {
	err = Retry(ctx, func() error {
		if answer, err = a.once(ctx, searchRequest(index, query)); err != nil {
			return err
		}
		return a.whole(answer)
	})
	if err != nil && !isMissingIndex(err) {
		return gjson.Result{}, fmt.Errorf("search %s: %w", index, err)
	}
	return answer, nil
}

func searchRequest(index string, query object) esapi.SearchRequest {
	return esapi.SearchRequest{Index: []string{index}, Body: jsonBody(query), RestTotalHitsAsInt: new(true)}
}

// hitsOf walks the hits where they lie: a gjson path to the list would first scan all of it for its end.
func hitsOf(answer gjson.Result) (hits []Hit, total int64) {
	_, list, _ := strings.Cut(answer.Raw, `"hits":[`)
	total = answer.Get("hits.total").Int()
	hits = make([]Hit, 0, min(total, pageHits))
	start, index := max(0, len(answer.Raw)-len(list)-1), ""
	gjson.Result{Type: gjson.JSON, Raw: answer.Raw[start:]}.ForEach(func(_, stored gjson.Result) bool {
		var hit Hit
		stored.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "_index":
				if value.Str != index {
					index = strings.Clone(value.Str)
				}
				hit.Index = ownName(index)
			case "_id":
				hit.ID = value.Str
			case "_source":
				hit.Source = value.Raw
			case "fields":
				hit.stamp = value.Get("stamp.0").Str
			}
			return true
		})
		hits = append(hits, hit)
		return true
	})
	return hits, total
}
