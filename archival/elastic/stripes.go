package elastic

import (
	"context"
	"math"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Sequence is the server's own count of the writes to a shard. Documents that are neighbours by it are neighbours on
// disk, so a span of it is far cheaper to read than as many scattered documents.
const Sequence Field = "_seq_no"

// SequenceLimits returns, for each index of a kind, a number above the Sequence of all of its documents.
func (a *Archive) SequenceLimits(ctx context.Context, kind format.Kind) (map[string]int64, error) {
	return a.sequenceLimits(ctx, a.Alias(kind))
}

func (a *Archive) sequenceLimits(ctx context.Context, name string) (map[string]int64, error) {
	answer, err := a.search(ctx, name, object{"size": 0, "aggs": object{"indices": byIndex(object{"last": object{"max": object{"field": Sequence}}})}})
	limits := map[string]int64{}
	for _, bucket := range answer.Get("aggregations.indices.buckets").Array() {
		limits[ownName(bucket.Get("key").Str)] = max(0, bucket.Get("last.value").Int()) + 1
	}
	return limits, err
}

// Stripe selects the documents with a Sequence in [from, to). The first stripe also takes those that have none, and
// the one that reaches limit takes all that were written since.
func Stripe(from, to, limit int64) Filter {
	if to >= limit {
		to = math.MaxInt64
	}
	if from == 0 {
		return Not(Span(Sequence, to, math.MaxInt64))
	}
	return Span(Sequence, from, to)
}

// Earliest returns the first few documents that each node index got, of those that pass filter and are not large.
func (a *Archive) Earliest(ctx context.Context, filter Filter, count int) (hits []Hit, err error) {
	answer, err := a.search(ctx, a.Names().Nodes(), object{"size": 0, "query": And(filter, Not(Has(size))), "aggs": object{
		"indices": byIndex(object{"first": object{"top_hits": object{"size": count, "sort": Sequence}}}),
	}})
	answer.Get("aggregations.indices.buckets.#.first").ForEach(func(_, first gjson.Result) bool {
		found, _ := hitsOf(first)
		hits = append(hits, found...)
		return true
	})
	return hits, err
}
