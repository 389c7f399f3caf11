package elastic

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/format"
)

// sizeTiers part the documents that state their size, so that a few huge ones do not make every page short.
var sizeTiers = []int64{0, 16 << 10, 256 << 10, 1 << 62}

// A Part is the share of a selection that lies in one index and has documents of like size. Reading an index at a time
// spares the server a merge, and keeps clear of its limit on open scrolls however many labels there are.
type Part struct {
	Index  string
	Count  int64
	filter Filter
	page   int64
	// largest is the size of the largest document, or zero if none states its size.
	largest int64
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
		small := Part{ownName(bucket.Get("key").Str), bucket.Get("doc_count").Int(), filter, pageHits, 0}
		for name, tier := range tiers {
			if count := bucket.Get(name + ".doc_count").Int(); count > 0 {
				largest := bucket.Get(name + ".largest.value").Int()
				parts = append(parts, Part{small.Index, count, And(filter, tier), max(1, pageBytes/largest), largest})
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

// ReadHeaders is Read for the stamps alone, at a third of the cost. Nothing proves them, and malformed ones are left out.
func (a *Archive) ReadHeaders(ctx context.Context, part Part, visit func([]format.Header) error) error {
	return a.scroll(ctx, part.Index, stampsQuery(part.filter), func(hits []Hit) error { return visit(stampsOf(hits)) })
}
