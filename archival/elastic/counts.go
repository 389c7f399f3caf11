package elastic

import (
	"context"
	"maps"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// monthLayout formats the keys of archival.MonthlyCounts.Months.
const monthLayout = "2006-01"

// CountAll counts the whole archive.
func (a *Archive) CountAll(ctx context.Context) (archival.DocumentCounts, error) {
	return a.countBothKinds(ctx, and())
}

// CountWritten counts what a run wrote.
func (a *Archive) CountWritten(ctx context.Context, run format.RunID) (archival.DocumentCounts, error) {
	return a.countBothKinds(ctx, writtenBy(run))
}

// CountWrittenOlderThan counts what these runs wrote with a time of its own before the cutoff.
func (a *Archive) CountWrittenOlderThan(
	ctx context.Context, runs []format.RunID, cutoff time.Time,
) (archival.DocumentCounts, error) {
	return a.countBothKinds(ctx, and(writtenBy(runs...), during(fieldTime, time.Time{}, cutoff)))
}

// CountWrittenByMonth counts what a run wrote, by index and by month in UTC.
func (a *Archive) CountWrittenByMonth(
	ctx context.Context, run format.RunID,
) (map[string]archival.MonthlyCounts, error) {
	return a.countBothKindsByMonth(ctx, writtenBy(run))
}

// countBothKindsByMonth counts a node under the month of its time, and a relationship under that of each end.
func (a *Archive) countBothKindsByMonth(
	ctx context.Context, filter queryFilter,
) (map[string]archival.MonthlyCounts, error) {
	counts, err := a.countByMonth(ctx, format.KindNode, filter, fieldTime, time.UTC)
	if err != nil {
		return nil, err
	}
	relationships, err := a.countByMonth(ctx, format.KindRelationship, filter, fieldEndTimes, time.UTC)
	maps.Copy(counts, relationships)
	return counts, err
}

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
	answer, err := a.search(ctx, a.aliasOf(kind), object{"size": 0, "query": filter})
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
		counts := archival.MonthlyCounts{
			Count:  bucket.Get("doc_count").Int(),
			Months: map[string]int64{},
			Oldest: timeOf(bucket.Get("oldest.value")),
			Newest: timeOf(bucket.Get("newest.value")),
		}
		for _, month := range bucket.Get("months.buckets").Array() {
			name := timeOf(month.Get("key")).In(zone).Format(monthLayout)
			counts.Months[name] += month.Get("doc_count").Int()
		}
		countsByIndex[ownName(bucket.Get("key").Str)] = counts
	}
	return countsByIndex, nil
}

// timeOf returns the zero time for null, which is the minimum and the maximum of no times.
func timeOf(milliseconds gjson.Result) time.Time {
	if milliseconds.Type != gjson.Number {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds.Int()).UTC()
}
