package rangeread

import (
	"context"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
)

// Coverage says what an archive holds. An entity counts once, under the label and the month of its first version.
type Coverage struct {
	Nodes         int64 `json:"nodes"`
	Relationships int64 `json:"relationships"` // without those of the context
	// ContextNodes counts the context as it is now. Until a run has stored one, it counts the neighbours instead.
	ContextNodes int64 `json:"context_nodes"`
	// Context is what ContextRun counted, which is the latest run that stored the whole context.
	Context    runs.ContextCounts `json:"context"`
	ContextRun format.RunID       `json:"context_run,omitzero"`
	// Labels counts a node under the one label whose index holds it; under "" if it has none.
	Labels map[string]archival.MonthlyCounts `json:"labels"`
	// Types has months only for relationships with a time of their own.
	Types map[string]archival.MonthlyCounts `json:"types"`
	// Oldest and Newest are to the millisecond, and zero in an empty archive. Later versions count towards them too.
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
}

// ReadCoverage counts the whole archive, by the months of zone.
func ReadCoverage(ctx context.Context, archive archival.Archive, zone *time.Location) (Coverage, error) {
	indices, err := archive.Indices(ctx)
	if err != nil {
		return Coverage{}, err
	}
	contents, err := archive.CountContents(ctx, zone)
	if err != nil {
		return Coverage{}, fmt.Errorf("count the archive: %w", err)
	}
	coverage := Coverage{
		ContextNodes: contents.ContextNodes,
		Labels:       map[string]archival.MonthlyCounts{},
		Types:        map[string]archival.MonthlyCounts{},
	}
	latest, err := runs.LatestWithContext(ctx, archive)
	if err != nil {
		return Coverage{}, err
	}
	if latest == nil {
		coverage.ContextNodes = contents.NotDueNodes
	} else {
		coverage.Context = latest.Context
		coverage.ContextRun = latest.Run
	}

	for _, index := range indices {
		if counts, found := contents.Nodes.First[index.Name]; found {
			coverage.Labels[index.Key.Name] = counts
			coverage.Nodes += counts.Count
		}
		if counts, found := contents.Relationships.First[index.Name]; found {
			coverage.Types[index.Key.Name] = counts
			coverage.Relationships += counts.Count
		}
		for _, kind := range []archival.KindCounts{contents.Nodes, contents.Relationships} {
			coverage.widenTo(kind.First[index.Name])
			coverage.widenTo(kind.Later[index.Name])
		}
	}
	return coverage, nil
}

// widenTo moves Oldest and Newest so that they take in the times of the counted documents.
func (c *Coverage) widenTo(counts archival.MonthlyCounts) {
	if counts.Oldest.IsZero() {
		return
	}
	if c.Oldest.IsZero() || counts.Oldest.Before(c.Oldest) {
		c.Oldest = counts.Oldest
	}
	if counts.Newest.After(c.Newest) {
		c.Newest = counts.Newest
	}
}

// Days returns the whole days of zone from the oldest entity to the newest.
func (c Coverage) Days(zone *time.Location) when.Period {
	return when.Period{Start: dayOf(c.Oldest, zone).Start, End: dayOf(c.Newest, zone).End}
}

func dayOf(t time.Time, zone *time.Location) when.Period {
	day, _ := when.ParseDate(t.In(zone).Format(time.DateOnly), zone)
	return day
}
