package rangeread

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// minWindow is the fewest documents that repay a scroll of their own. Tests lower it.
var minWindow int64 = 50_000

// windows divides a selection so that all workers have a like share, the largest part first.
func (r *reader) windows(ctx context.Context, kind format.Kind, filter elastic.Filter, field elastic.Field) ([]elastic.Part, error) {
	parts, err := r.archive.Parts(ctx, kind, filter)
	if err != nil {
		return nil, err
	}
	size := max(minWindow, total(parts)/int64(r.workers))
	var windows []elastic.Part
	var tallies map[string]archival.MonthlyCounts
	for _, part := range parts {
		if part.Count <= size+size/4 {
			windows = append(windows, part)
			continue
		}
		if tallies == nil {
			if tallies, err = r.archive.Census(ctx, kind, filter, field, time.UTC); err != nil {
				return nil, err
			}
		}
		windows = append(windows, r.split(part, field, cuts(tallies[part.Index], part.Count/size+1))...)
	}
	slices.SortFunc(windows, func(a, b elastic.Part) int { return cmp.Compare(b.Count, a.Count) })
	return windows, nil
}

// split gives each document to the first window in which it has a time, and those without one to the last.
func (r *reader) split(part elastic.Part, field elastic.Field, cuts []time.Time) []elastic.Part {
	cuts = slices.DeleteFunc(cuts, func(cut time.Time) bool { return !r.covers(cut) })
	var windows []elastic.Part
	rest, start := part, r.From
	for _, cut := range cuts {
		window := rest.Narrow(elastic.During(field, start, cut))
		window.Count = part.Count / int64(len(cuts)+1)
		windows = append(windows, window)
		rest, start = part.Narrow(elastic.Not(elastic.During(field, r.From, cut))), cut
	}
	rest.Count -= total(windows)
	return append(windows, rest)
}

// cuts returns the times that divide a tally into pieces of like size, taking each month to be evenly filled.
func cuts(tally archival.MonthlyCounts, pieces int64) []time.Time {
	var all, before int64
	for _, count := range tally.Months {
		all += count
	}
	var cuts []time.Time
	for _, month := range slices.Sorted(maps.Keys(tally.Months)) {
		first, _ := time.Parse("2006-01", month)
		start, end := max(first.UnixMilli(), tally.Oldest.UnixMilli()), min(first.AddDate(0, 1, 0).UnixMilli(), tally.Newest.UnixMilli())
		count := tally.Months[month]
		for next := int64(len(cuts) + 1); next < pieces && next*all/pieces < before+count; next++ {
			share := float64(next*all/pieces-before) / float64(count)
			cuts = append(cuts, time.UnixMilli(start+int64(share*float64(end-start))))
		}
		before += count
	}
	slices.SortFunc(cuts, time.Time.Compare)
	return cuts
}

func total(parts []elastic.Part) (count int64) {
	for _, part := range parts {
		count += part.Count
	}
	return count
}

// scroll reads parts in parallel. A part whose scroll is lost starts again, so visit may see a page twice.
func scroll[T any](ctx context.Context, workers int, parts []elastic.Part,
	read func(context.Context, elastic.Part, func([]T) error) error, visit func(context.Context, []T) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, part := range parts {
		group.Go(func() error {
			var refused error // never a reason to read again: the page's entities count as passed
			err := elastic.Retry(ctx, func() error {
				err := read(ctx, part, func(page []T) error {
					refused = visit(ctx, page)
					return refused
				})
				if refused != nil {
					return nil
				}
				return err
			})
			return cmp.Or(refused, err)
		})
	}
	return group.Wait()
}

// readRevised passes visit the stamp of every version in a selection that is not an entity's first, one at a time.
func (r *reader) readRevised(ctx context.Context, kind format.Kind, filter elastic.Filter, visit func(format.Header)) error {
	parts, err := r.archive.Parts(ctx, kind, elastic.And(filter, elastic.Has(elastic.Revised)))
	if err != nil {
		return err
	}
	var seen int64
	err = scroll(ctx, r.workers, parts, r.archive.ReadHeaders, func(_ context.Context, stamps []format.Header) error {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		seen += int64(len(stamps))
		for _, stamp := range stamps {
			visit(stamp)
		}
		return nil
	})
	if err != nil || seen >= total(parts) {
		return err
	}
	// A stamp was malformed, and an older version must not stand in for it.
	return scroll(ctx, r.workers, parts, r.archive.Read, func(_ context.Context, hits []elastic.Hit) error {
		for _, hit := range hits {
			if document, err := hit.Document(); document.Kind == 0 {
				return damaged(err)
			}
		}
		return nil
	})
}
