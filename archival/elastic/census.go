package elastic

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A MonthlyCounts counts the documents of one index.
type MonthlyCounts struct {
	Count int64 `json:"count"`
	// Months counts them by "2006-01". A relationship counts under the month of each end, and a timeless node under none.
	Months         map[string]int64 `json:"months,omitempty"`
	Oldest, Newest time.Time        `json:"-"`
}

// Census tallies the documents of a kind that pass filter, for each index, by the months of a date field in zone.
func (a *Archive) Census(ctx context.Context, kind format.Kind, filter Filter, field Field, zone *time.Location) (map[string]MonthlyCounts, error) {
	answer, err := a.search(ctx, a.Alias(kind), object{"size": 0, "query": filter, "aggs": object{"indices": byIndex(object{
		"months": a.Server.monthlyHistogram(field, zone.String()),
		"oldest": object{"min": object{"field": field}},
		"newest": object{"max": object{"field": field}},
	})}})
	tallies := map[string]MonthlyCounts{}
	for _, bucket := range answer.Get("aggregations.indices.buckets").Array() {
		tally := MonthlyCounts{bucket.Get("doc_count").Int(), map[string]int64{}, timeOf(bucket.Get("oldest.value")), timeOf(bucket.Get("newest.value"))}
		for _, month := range bucket.Get("months.buckets").Array() {
			tally.Months[timeOf(month.Get("key")).In(zone).Format("2006-01")] += month.Get("doc_count").Int()
		}
		tallies[ownName(bucket.Get("key").Str)] = tally
	}
	return tallies, err
}

func timeOf(milliseconds gjson.Result) time.Time {
	if milliseconds.Type != gjson.Number {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds.Int()).UTC()
}

// Count counts the documents of a kind that pass filter.
func (a *Archive) Count(ctx context.Context, kind format.Kind, filter Filter) (int64, error) {
	answer, err := a.search(ctx, a.Alias(kind), object{"size": 0, "query": filter})
	return answer.Get("hits.total").Int(), err
}

// AnyHeader returns the stamp of some node, if the archive holds one.
func (a *Archive) AnyHeader(ctx context.Context) (stamp format.Header, found bool, err error) {
	answer, err := a.search(ctx, a.Names.Nodes(), with(stampsQuery(And()), object{"size": 1}))
	hits, _ := hitsOf(answer)
	if stamps := stampsOf(hits); len(stamps) > 0 {
		return stamps[0], true, nil
	}
	return stamp, false, err
}
