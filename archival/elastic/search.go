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

// sizeTiers part the documents that state their size, so that a few huge ones do not make every page short.
var sizeTiers = []int64{0, 16 << 10, 256 << 10, 1 << 62}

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

// A Part is the share of a selection that lies in one index and has documents of like size. Reading an index at a time
// spares the server a merge, and keeps clear of its limit on open scrolls however many labels there are.
type Part struct {
	Index  string
	Count  int64
	filter Filter
	page   int64
}

// Narrow returns the part's documents that also pass filter. Its Count is then only an upper bound.
func (p Part) Narrow(filter Filter) Part {
	p.filter = And(p.filter, filter)
	return p
}

// Parts divides the documents of a kind that pass filter. Both kinds of node are always selected together.
func (a *Archive) Parts(ctx context.Context, kind format.Kind, filter Filter) ([]Part, error) {
	tiers, within := map[string]Filter{}, object{}
	for i, from := range sizeTiers[:len(sizeTiers)-1] {
		name := fmt.Sprint("tier", i)
		tiers[name] = Span(size, from, sizeTiers[i+1])
		within[name] = object{"filter": tiers[name], "aggs": object{"largest": object{"max": object{"field": size}}}}
	}
	answer, err := a.search(ctx, a.Alias(kind), object{"size": 0, "query": filter, "aggs": object{"indices": byIndex(within)}})
	var parts []Part
	for _, bucket := range answer.Get("aggregations.indices.buckets").Array() {
		small := Part{ownName(bucket.Get("key").Str), bucket.Get("doc_count").Int(), filter, pageHits}
		for name, tier := range tiers {
			if count := bucket.Get(name + ".doc_count").Int(); count > 0 {
				parts = append(parts, Part{small.Index, count, And(filter, tier), max(1, pageBytes/bucket.Get(name+".largest.value").Int())})
				small = small.Narrow(Not(tier))
				small.Count -= count
			}
		}
		if small.Count > 0 {
			parts = append(parts, small)
		}
	}
	return parts, err
}

func byIndex(within object) object {
	return object{"terms": object{"field": "_index", "size": maxIndices}, "aggs": within}
}

// Read passes every document of a part to visit, a page at a time, or fails: it never ends early in silence.
// After a Transient error the caller may start over, and then sees the earlier pages again.
func (a *Archive) Read(ctx context.Context, part Part, visit func([]Hit) error) error {
	return a.scroll(ctx, part.Index, object{"size": part.page, "query": part.filter}, visit)
}

// ReadStamps is Read for the stamps alone, at a third of the cost. Nothing proves them, and malformed ones are left out.
func (a *Archive) ReadStamps(ctx context.Context, part Part, visit func([]format.Stamp) error) error {
	return a.scroll(ctx, part.Index, stampsQuery(part.filter), func(hits []Hit) error { return visit(stampsOf(hits)) })
}

func stampsQuery(filter Filter) object {
	return object{"size": maxHits, "query": filter, "stored_fields": "_none_", "docvalue_fields": []string{"stamp"}}
}

func stampsOf(hits []Hit) []format.Stamp {
	stamps := make([]format.Stamp, 0, len(hits))
	for _, hit := range hits {
		if stamp, err := format.ParseStamp(hit.stamp); err == nil {
			stamps = append(stamps, stamp)
		}
	}
	return stamps
}

// Stamps returns the stamps of a selection that fits in memory.
func (a *Archive) Stamps(ctx context.Context, kind format.Kind, filter Filter) ([]format.Stamp, error) {
	return lookUp(ctx, a, kind, filter, stampsQuery(filter), stampsOf, a.ReadStamps)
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
		return whole(answer)
	})
	if err != nil && !isMissingIndex(err) {
		return gjson.Result{}, fmt.Errorf("search %s: %w", index, err)
	}
	return answer, nil
}

func searchRequest(index string, query object) esapi.SearchRequest {
	return esapi.SearchRequest{Index: []string{index}, Body: jsonBody(query), RestTotalHitsAsInt: new(true)}
}

func (a *Archive) scroll(ctx context.Context, index string, query object, visit func([]Hit) error) error {
	first := searchRequest(index, with(query, object{"sort": "_doc"}))
	first.Scroll = scrollLife
	var next esapi.Request = first
	var id string
	defer func() { a.clearScroll(ctx, id) }()
	for seen, total := int64(0), int64(-1); seen != total; {
		answer, err := a.once(ctx, next)
		if err == nil {
			id = strings.Clone(answer.Get("_scroll_id").Str)
			err = whole(answer)
		}
		hits, stated := hitsOf(answer)
		if total < 0 {
			total = stated
		}
		if seen += int64(len(hits)); err == nil && (seen > total || (seen < total && len(hits) == 0)) {
			err = partialError(fmt.Sprintf("%d of %d documents came", seen, total))
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", index, err)
		}
		if err := visit(hits); err != nil {
			return err
		}
		next = esapi.ScrollRequest{Body: jsonBody(object{"scroll_id": id}), Scroll: scrollLife, RestTotalHitsAsInt: new(true)}
	}
	return nil
}

// clearScroll is a courtesy: a scroll that is left open expires.
func (a *Archive) clearScroll(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = a.once(ctx, esapi.ClearScrollRequest{Body: jsonBody(object{"scroll_id": id})})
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
