package rangeread

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
)

// Coverage says what an archive holds. An entity counts once, under the label and the month of its first version.
type Coverage struct {
	Nodes         int64 `json:"nodes"`
	ContextNodes  int64 `json:"context_nodes"`
	Relationships int64 `json:"relationships"`
	// Labels counts a node under the one label whose index holds it; under "" if it has none.
	Labels map[string]archival.MonthlyCounts `json:"labels"`
	// Types has months only for relationships with a time of their own.
	Types map[string]archival.MonthlyCounts `json:"types"`
	// Oldest and Newest are to the millisecond, and zero in an empty archive.
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
}

// ReadCoverage counts the whole archive, by the months of zone.
func ReadCoverage(ctx context.Context, archive *elastic.Archive, zone *time.Location) (Coverage, error) {
	s, err := newScope(ctx, archive, Query{All: true})
	if err != nil {
		return Coverage{}, err
	}
	c := Coverage{Labels: map[string]archival.MonthlyCounts{}, Types: map[string]archival.MonthlyCounts{}}
	var nodes, links, laterNodes, laterLinks map[string]archival.MonthlyCounts
	group, ctx := errgroup.WithContext(ctx)
	census := func(into *map[string]archival.MonthlyCounts, kind format.Kind, filter elastic.Filter) {
		group.Go(func() (err error) {
			*into, err = archive.Census(ctx, kind, filter, elastic.Time, zone)
			return err
		})
	}
	later := elastic.Has(elastic.WasDue)
	census(&nodes, format.KindDueNode, elastic.And(elastic.Not(s.inContext()), elastic.Not(later)))
	census(&laterNodes, format.KindDueNode, elastic.And(elastic.Not(s.inContext()), later))
	census(&links, format.KindRelationship, elastic.Not(later))
	census(&laterLinks, format.KindRelationship, later)
	group.Go(func() (err error) {
		c.ContextNodes, err = archive.Count(ctx, format.KindContextNode, elastic.And(s.inContext(), firstVersions()))
		return err
	})
	if err := group.Wait(); err != nil {
		return Coverage{}, fmt.Errorf("count the archive: %w", err)
	}
	for _, index := range s.indices {
		if tally, found := nodes[index.Name]; found {
			c.Labels[index.Key.Name], c.Nodes = tally, c.Nodes+tally.Count
		}
		if tally, found := links[index.Name]; found {
			c.Types[index.Key.Name], c.Relationships = tally, c.Relationships+tally.Count
		}
		c.stretch(nodes[index.Name], laterNodes[index.Name], links[index.Name], laterLinks[index.Name])
	}
	return c, nil
}

func firstVersions() elastic.Filter { return elastic.Not(elastic.Has(elastic.Revised)) }

func (c *Coverage) stretch(tallies ...archival.MonthlyCounts) {
	for _, tally := range tallies {
		if tally.Oldest.IsZero() {
			continue
		}
		if c.Oldest.IsZero() || tally.Oldest.Before(c.Oldest) {
			c.Oldest = tally.Oldest
		}
		if tally.Newest.After(c.Newest) {
			c.Newest = tally.Newest
		}
	}
}

// Days returns the whole days of zone from the oldest entity to the newest.
func (c Coverage) Days(zone *time.Location) when.Period {
	day := func(t time.Time) when.Period {
		period, _ := when.ParseDate(t.In(zone).Format(time.DateOnly), zone)
		return period
	}
	return when.Period{Start: day(c.Oldest).Start, End: day(c.Newest).End}
}

// Estimate foresees a range's counts without reading a document. Nodes is exact unless a node's time or labels
// changed between copies. The others are approximate, since only reading tells which far ends are shared.
func Estimate(ctx context.Context, archive *elastic.Archive, query Query) (Counts, error) {
	s := scope{Query: query, archive: archive}
	var err error
	if len(query.Types) > 0 {
		if s, err = newScope(ctx, archive, query); err != nil {
			return Counts{}, err
		}
	}
	var counts Counts
	var unlabelled, timed, attached, crossing int64
	group, ctx := errgroup.WithContext(ctx)
	count := func(into *int64, kind format.Kind, filters ...elastic.Filter) {
		group.Go(func() (err error) {
			*into, err = archive.Count(ctx, kind, elastic.And(filters...))
			return err
		})
	}
	once := elastic.Not(elastic.Has(elastic.WasDue))
	ownRight := elastic.And(s.timedLinks(), elastic.Has(elastic.Time))
	byEnds := elastic.And(once, s.ofTypes(), s.during(elastic.EndTimes), elastic.Not(ownRight))
	count(&counts.Nodes, format.KindDueNode, once, s.dueInRange(), s.withLabels())
	count(&counts.ContextNodes, format.KindContextNode, s.inContext(), firstVersions(), elastic.Or(s.during(elastic.Time), elastic.Not(elastic.Has(elastic.Time))))
	count(&timed, format.KindRelationship, once, ownRight)
	count(&attached, format.KindRelationship, byEnds)
	if len(s.Labels) > 0 {
		count(&unlabelled, format.KindDueNode, once, s.dueInRange(), elastic.Not(s.withLabels()))
	}
	if !s.All {
		count(&crossing, format.KindRelationship, byEnds, elastic.Or(
			elastic.During(elastic.EndTimes, time.Time{}, s.From), elastic.During(elastic.EndTimes, s.To.Add(time.Millisecond-1), time.Time{})))
	}
	if err := group.Wait(); err != nil {
		return Counts{}, fmt.Errorf("estimate the range: %w", err)
	}
	share := float64(counts.Nodes) / float64(max(1, counts.Nodes+unlabelled))
	attached, crossing = int64(float64(attached)*share), int64(float64(crossing)*share)
	counts.ContextNodes = min(counts.ContextNodes, attached-crossing+2*timed)
	if s.Neighbors {
		counts.ContextNodes, crossing = counts.ContextNodes+crossing, 0
	}
	counts.Relationships, counts.RelationshipsLeftOut = timed+attached-crossing, crossing
	return counts, nil
}
