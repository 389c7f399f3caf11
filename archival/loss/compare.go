package loss

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
)

// suspects returns the runs whose documents must be counted one by one. Those that have counted their documents are
// left out if one count of them all, by index, gives the sum of their reports.
func (a *assessor) suspects(ctx context.Context) ([]runs.Report, error) {
	var counted []format.RunID
	var others []runs.Report
	expected := map[string]int64{}
	for _, report := range a.reports {
		if len(report.Documents) == 0 {
			others = append(others, report)
			continue
		}
		counted = append(counted, report.Run)
		for index, written := range report.Documents {
			expected[index] += written.Count
		}
	}
	if len(counted) == 0 {
		return others, nil
	}
	present, err := a.archive.CountWrittenByIndex(ctx, counted)
	if err != nil {
		return nil, err
	}
	for index, count := range expected {
		if present[index] != count {
			return a.reports, nil
		}
	}
	return others, nil
}

// compare counts each run's documents by index, and returns by how much they differ from what the run recorded.
func (a *assessor) compare(
	ctx context.Context, reports []runs.Report, meter *progress.Meter,
) (shortfalls, surpluses []Loss, err error) {
	reports = slices.DeleteFunc(slices.Clone(reports), func(report runs.Report) bool {
		return len(report.Documents) == 0 && report.Nodes.Written+report.Relationships.Written == 0
	})
	meter.Begin("counting each run's documents", 0, int64(len(reports)))

	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(archival.ReadWorkers())
	for _, report := range reports {
		group.Go(func() error {
			present, err := a.archive.CountWrittenByMonth(ctx, report.Run)
			if err != nil {
				return err
			}
			meter.Advance(1, 0)
			recorded := report.Documents
			if recorded == nil {
				recorded = report.ExpectedDocuments(a.names, present) // The run is not over.
			}

			mutex.Lock()
			defer mutex.Unlock()
			shortfalls = append(shortfalls, a.excess(&report, recorded, present)...)
			surpluses = append(surpluses, a.excess(&report, present, recorded)...)
			return nil
		})
	}
	err = group.Wait()
	return shortfalls, surpluses, err
}

// excess lists the indices in which the first count of a run's documents is higher than the second.
func (a *assessor) excess(report *runs.Report, larger, smaller map[string]archival.MonthlyCounts) (excess []Loss) {
	for index, counts := range larger {
		count := counts.Count - smaller[index].Count
		if count <= 0 {
			continue
		}
		kind := a.names.KindOf(index)
		months := monthsOf(kind, counts).less(monthsOf(kind, smaller[index]))
		months.add(Months{undated: count - months.sum()})
		if len(counts.OwnMonths) == 0 && a.mayHaveOwnTimes(report, index) {
			months[undated] = count // Format 1 recorded only the times of a relationship's ends.
		}
		excess = append(excess, Loss{Run: report.Run, Index: index, Kind: kind, Count: count, Months: months})
	}
	return excess
}

// mayHaveOwnTimes reports whether a run may have written relationships with a time of their own to an index. A restore
// writes what the other runs wrote.
func (a *assessor) mayHaveOwnTimes(report *runs.Report, index string) bool {
	givesTime := func(rule runs.RuleBasis) bool {
		return rule.Type == config.AnyLabel || (rule.Type != "" && mayHoldType(a.names, index, rule.Type))
	}
	hasSuchRule := func(report runs.Report) bool { return slices.ContainsFunc(report.Basis.Rules, givesTime) }
	switch {
	case a.names.KindOf(index) != format.KindRelationship:
		return false
	case report.Kind() == runs.KindRestore:
		return slices.ContainsFunc(a.reports, hasSuchRule)
	}
	return hasSuchRule(*report)
}
