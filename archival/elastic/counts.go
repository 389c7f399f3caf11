package elastic

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// CountAll counts the whole archive.
func (a *Archive) CountAll(ctx context.Context) (archival.DocumentCounts, error) {
	return a.countBothKinds(ctx, and())
}

// CountWritten counts what a run wrote.
func (a *Archive) CountWritten(ctx context.Context, run format.RunID) (archival.DocumentCounts, error) {
	return a.countBothKinds(ctx, writtenBy(run))
}

// CountWrittenByIndex counts what these runs wrote to each index.
func (a *Archive) CountWrittenByIndex(ctx context.Context, runs []format.RunID) (map[string]int64, error) {
	counts := map[string]int64{}
	for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
		buckets, err := a.aggregateByIndex(ctx, kind, writtenBy(runs...), object{})
		if err != nil {
			return nil, err
		}
		for _, bucket := range buckets {
			counts[ownName(bucket.Get("key").Str)] = bucket.Get("doc_count").Int()
		}
	}
	return counts, nil
}

// CountWrittenByMonth counts what a run wrote, by index and by month in UTC.
func (a *Archive) CountWrittenByMonth(
	ctx context.Context, run format.RunID,
) (map[string]archival.MonthlyCounts, error) {
	return a.countBothKindsByMonth(ctx, writtenBy(run))
}

// countBothKindsByMonth counts a node under the month of its time. It counts a relationship under that of each end, and
// apart from that under the month of its own time.
func (a *Archive) countBothKindsByMonth(
	ctx context.Context, filter queryFilter,
) (map[string]archival.MonthlyCounts, error) {
	byMonth := func(field fieldName) object { return a.Server.monthlyHistogram(field, time.UTC.String()) }
	timeless := object{"filter": withoutAnyTime()}
	aggregationsByKind := map[format.Kind]object{
		format.KindNode:         {"months": byMonth(fieldTime), "timeless": timeless},
		format.KindRelationship: {"months": byMonth(fieldEndTimes), "own": byMonth(fieldTime), "timeless": timeless},
	}
	counts := map[string]archival.MonthlyCounts{}
	for kind, aggregations := range aggregationsByKind {
		buckets, err := a.aggregateByIndex(ctx, kind, filter, aggregations)
		if err != nil {
			return nil, err
		}
		for _, bucket := range buckets {
			counts[ownName(bucket.Get("key").Str)] = archival.MonthlyCounts{
				Count:     bucket.Get("doc_count").Int(),
				Months:    monthsIn(bucket.Get("months"), time.UTC),
				OwnMonths: monthsIn(bucket.Get("own"), time.UTC),
				Timeless:  bucket.Get("timeless.doc_count").Int(),
			}
		}
	}
	return counts, nil
}

// withoutAnyTime selects the documents that have no time, nor an end with one.
func withoutAnyTime() queryFilter { return not(or(has(fieldTime), has(fieldEndTimes))) }

func (a *Archive) countBothKinds(ctx context.Context, filter queryFilter) (counts archival.DocumentCounts, err error) {
	counts.Nodes, err = a.count(ctx, format.KindNode, filter)
	if err != nil {
		return counts, err
	}
	counts.Relationships, err = a.count(ctx, format.KindRelationship, filter)
	return counts, err
}

// count counts the documents of a kind that pass filter. Both kinds of node are always counted together.
func (a *Archive) count(ctx context.Context, kind format.Kind, filter queryFilter) (int64, error) {
	return a.countIn(ctx, a.aliasOf(kind), filter)
}

// countIn counts the documents that pass filter in an index, or behind an alias.
func (a *Archive) countIn(ctx context.Context, index string, filter queryFilter) (int64, error) {
	answer, err := a.search(ctx, index, object{"size": 0, "query": filter})
	return answer.Get("hits.total").Int(), err
}

// countByMonth counts the documents of a kind that pass filter, for each index, by the months of a date field in zone.
func (a *Archive) countByMonth(
	ctx context.Context, kind format.Kind, filter queryFilter, field fieldName, zone *time.Location,
) (map[string]archival.MonthlyCounts, error) {
	buckets, err := a.aggregateByIndex(ctx, kind, filter, object{
		"months": a.Server.monthlyHistogram(field, zone.String()),
		"oldest": object{"min": object{"field": field}},
		"newest": object{"max": object{"field": field}},
	})
	if err != nil {
		return nil, err
	}
	countsByIndex := map[string]archival.MonthlyCounts{}
	for _, bucket := range buckets {
		countsByIndex[ownName(bucket.Get("key").Str)] = archival.MonthlyCounts{
			Count:  bucket.Get("doc_count").Int(),
			Months: monthsIn(bucket.Get("months"), zone),
			Oldest: timeOf(bucket.Get("oldest.value")),
			Newest: timeOf(bucket.Get("newest.value")),
		}
	}
	return countsByIndex, nil
}

// monthsIn reads the answer to a monthlyHistogram.
func monthsIn(histogram gjson.Result, zone *time.Location) map[string]int64 {
	months := map[string]int64{}
	for _, month := range histogram.Get("buckets").Array() {
		name := timeOf(month.Get("key")).In(zone).Format(archival.MonthLayout)
		months[name] += month.Get("doc_count").Int()
	}
	return months
}

// timeOf returns the zero time for null, which is the minimum and the maximum of no times.
func timeOf(milliseconds gjson.Result) time.Time {
	if milliseconds.Type != gjson.Number {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds.Int()).UTC()
}
