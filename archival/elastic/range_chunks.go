package elastic

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

// balancedChunks divides a search so that all workers get a similar share. The largest chunk comes first.
func (a *Archive) balancedChunks(
	ctx context.Context, search rangeSearch, r archival.Range, parallel archival.Parallelism,
) ([]scanChunk, error) {
	uncut, err := a.chunksOf(ctx, search.kind, search.filter)
	if err != nil {
		return nil, err
	}
	share := max(parallel.MinChunkSize, countOf(uncut)/int64(parallel.Workers))
	largestUncut := share + share/4

	var chunks []scanChunk
	var monthsByIndex map[string]archival.MonthlyCounts // fetched only if a chunk must be cut
	for _, whole := range uncut {
		if whole.count <= largestUncut {
			chunks = append(chunks, whole)
			continue
		}
		if monthsByIndex == nil {
			monthsByIndex, err = a.countByMonth(ctx, search.kind, search.filter, search.cutBy, time.UTC)
			if err != nil {
				return nil, err
			}
		}
		cuts := evenCuts(monthsByIndex[whole.index], whole.count/share+1)
		cuts = slices.DeleteFunc(cuts, func(cut time.Time) bool { return !r.Covers(cut) })
		chunks = append(chunks, cutByTime(whole, search.cutBy, r.From, cuts)...)
	}
	slices.SortFunc(chunks, func(a, b scanChunk) int { return cmp.Compare(b.count, a.count) })
	return chunks, nil
}

// cutByTime cuts a chunk at the given times, which are sorted and not before from. A document goes to the first chunk
// in which it has a time, since a relationship has one for each end. The last chunk takes all that is left.
func cutByTime(whole scanChunk, field fieldName, from time.Time, cuts []time.Time) []scanChunk {
	var chunks []scanChunk
	rest := whole
	start := from
	for _, cut := range cuts {
		next := rest.narrowed(during(field, start, cut))
		next.count = whole.count / int64(len(cuts)+1)
		chunks = append(chunks, next)
		rest = whole.narrowed(not(during(field, from, cut)))
		start = cut
	}
	rest.count -= countOf(chunks)
	return append(chunks, rest)
}

// evenCuts returns the times that divide the counted documents into so many chunks of similar size. It assumes that
// they are spread evenly within each month.
func evenCuts(counts archival.MonthlyCounts, chunks int64) []time.Time {
	var total int64
	for _, count := range counts.Months {
		total += count
	}
	var cuts []time.Time
	var before int64 // the documents of earlier months
	for _, month := range slices.Sorted(maps.Keys(counts.Months)) {
		firstDay, _ := time.Parse(archival.MonthLayout, month)
		start := max(firstDay.UnixMilli(), counts.Oldest.UnixMilli())
		end := min(firstDay.AddDate(0, 1, 0).UnixMilli(), counts.Newest.UnixMilli())
		inMonth := counts.Months[month]
		for next := int64(len(cuts) + 1); next < chunks; next++ {
			position := next*total/chunks - before // of the next cut among this month's documents
			if position >= inMonth {
				break
			}
			fraction := float64(position) / float64(inMonth)
			cuts = append(cuts, time.UnixMilli(start+int64(fraction*float64(end-start))))
		}
		before += inMonth
	}
	slices.SortFunc(cuts, time.Time.Compare)
	return cuts
}
