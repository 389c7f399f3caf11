package elastic

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	// drawsAtOnce is how many strata are searched at the same time.
	drawsAtOnce = 4
	// minDraw is the fewest documents that are drawn of a stratum.
	minDraw = 20
)

// SampleNodes draws headers.
func (a *Archive) SampleNodes(
	ctx context.Context, from archival.NodeSelection, draw archival.Draw,
) (sample archival.RandomSample[format.Header], err error) {
	filter := a.nodeStratum(from)
	sample.Total, err = a.count(ctx, format.KindNode, filter)
	switch {
	case err != nil || sample.Total == 0:
		return sample, err
	case sample.Total <= draw.AllUpTo:
		sample.Drawn, err = a.lookUpHeaders(ctx, format.KindNode, filter)
		return sample, err
	case draw.Size == 0:
		return sample, nil
	}
	answer, err := a.search(ctx, a.Names().Nodes(), with(headersQuery(filter), atRandom(filter, draw.Size, draw.Seed)))
	hits, _ := hitsOf(answer)
	sample.Drawn = headersIn(hits)
	return sample, err
}

func (a *Archive) nodeStratum(from archival.NodeSelection) queryFilter {
	filters := a.filtersOf(from.Range)
	selected := filters.selectedNodes()
	superseded := endedBy(format.Superseded)
	revised := or(has(fieldRevised), superseded)
	currentThen := or(not(superseded), between(fieldUntil, int64(min(from.AsOf, math.MaxInt64-1))+1, math.MaxInt64))
	inContext := or(seenAt(from.Moment), rememberedAt(from.Moment))

	switch from.Stratum {
	case archival.SoleDue:
		return and(selected, not(revised))
	case archival.RevisedDue:
		return and(selected, revised)
	case archival.NeverDue:
		timed := or(and(has(fieldTime), filters.inRange(fieldTime)), has(fieldExcluded))
		return and(a.inContextIndex(), timed, not(superseded))
	case archival.OtherDue:
		return and(filters.due, not(selected), currentThen)
	default:
		return and(a.inContextIndex(), currentThen, not(inContext))
	}
}

// DueHeadersOf returns the versions of these nodes that are due in a range and have its labels, and perhaps others.
func (a *Archive) DueHeadersOf(ctx context.Context, r archival.Range, nodes []format.Entity) ([]format.Header, error) {
	filters := a.filtersOf(r)
	return a.lookUpHeaders(ctx, format.KindNode, and(versionsOf(nodes), filters.selectedNodes()))
}

// SampleRelationships shares a draw out among the strata.
func (a *Archive) SampleRelationships(
	ctx context.Context, from archival.RelationshipSelection, draw archival.Draw,
) (map[archival.RelationshipStratum]archival.RandomSample[archival.Version], error) {
	selected, byReach := a.filtersOf(from.Range).relationshipStrata(from)
	totals, err := a.countStrata(ctx, selected, byReach)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(totals, func(stratum archival.RelationshipStratum, _ int64) bool {
		return from.Strata != nil && !slices.Contains(from.Strata, stratum)
	})

	samples := map[archival.RelationshipStratum]archival.RandomSample[archival.Version]{}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(drawsAtOnce)
	for stratum, size := range shareOut(draw, totals) {
		group.Go(func() (err error) {
			sample := archival.RandomSample[archival.Version]{Total: totals[stratum]}
			if size > 0 {
				filter := and(selected, byReach[stratum.Reach])
				sample.Drawn, err = a.drawRelationships(ctx, stratum.Index, atRandom(filter, size, draw.Seed))
			}
			mutex.Lock()
			defer mutex.Unlock()
			samples[stratum] = sample
			return err
		})
	}
	return samples, group.Wait()
}

// relationshipStrata returns the filter of a selection, and those that divide it.
func (f rangeFilters) relationshipStrata(
	from archival.RelationshipSelection,
) (selected queryFilter, byReach map[archival.Reach]queryFilter) {
	attached := f.inRange(fieldEndTimes)
	if from.Selected != nil {
		attached = and(attached, terms(fieldEnds, from.Selected...))
	}
	foundByTime := or(attached, and(f.timedRelationships(), has(fieldTime)))
	selected = and(f.ofTypes(), not(endedBy(format.Withdrawn)), or(foundByTime, terms(fieldEnds, from.TimeChanged...)))
	if from.EndingOn != nil {
		selected = and(selected, terms(fieldEnds, from.EndingOn...))
	}

	crossing := or(f.outsideRange(fieldEndTimes), f.outsideRange(fieldTime), terms(fieldEnds, from.Doubtful...))
	return selected, map[archival.Reach]queryFilter{
		archival.Inside:   and(foundByTime, not(crossing)),
		archival.Crossing: and(foundByTime, crossing),
		archival.Redated:  not(foundByTime),
	}
}

// outsideRange selects the documents with a time that the range may not cover.
func (f rangeFilters) outsideRange(field fieldName) queryFilter {
	if f.All {
		return not(and())
	}
	return or(during(field, time.Time{}, f.From.Add(f.Slack)), during(field, f.To.Add(-f.Slack), time.Time{}))
}

// countStrata leaves out those that are empty.
func (a *Archive) countStrata(
	ctx context.Context, selected queryFilter, byReach map[archival.Reach]queryFilter,
) (map[archival.RelationshipStratum]int64, error) {
	aggregations := object{}
	for reach, filter := range byReach {
		aggregations[string(reach)] = object{"filter": filter}
	}
	buckets, err := a.aggregateByIndex(ctx, format.KindRelationship, selected, aggregations)
	totals := map[archival.RelationshipStratum]int64{}
	for _, bucket := range buckets {
		for reach := range byReach {
			if total := bucket.Get(string(reach) + ".doc_count").Int(); total > 0 {
				totals[archival.RelationshipStratum{Index: ownName(bucket.Get("key").Str), Reach: reach}] = total
			}
		}
	}
	return totals, err
}

// shareOut says how many documents to draw of each stratum. It goes by the square roots of their totals, so that a
// small stratum is known well too: it may be the only one that a count comes from.
func shareOut[S comparable](draw archival.Draw, totals map[S]int64) map[S]int64 {
	var sum int64
	var sumOfRoots float64
	for _, total := range totals {
		sum += total
		sumOfRoots += math.Sqrt(float64(total))
	}
	sizes := map[S]int64{}
	for stratum, total := range totals {
		switch {
		case sum <= draw.AllUpTo:
			sizes[stratum] = total
		case draw.Size == 0:
			sizes[stratum] = 0
		default:
			sizes[stratum] = max(minDraw, int64(float64(draw.Size)*math.Sqrt(float64(total))/sumOfRoots))
		}
	}
	return sizes
}

// atRandom is the part of a search that draws so many of the documents that pass filter.
func atRandom(filter queryFilter, size int64, seed int) object {
	return object{
		"size": min(size, maxHits),
		"query": object{"function_score": object{
			"query":        filter,
			"random_score": object{"seed": seed, "field": fieldSequence},
			"boost_mode":   "replace",
		}},
	}
}

// drawRelationships returns the headers and the ends of what a search finds. It leaves out those that are malformed.
func (a *Archive) drawRelationships(ctx context.Context, index string, search object) ([]archival.Version, error) {
	answer, err := a.search(ctx, index, with(search, object{
		"_source":         []string{"start", "end"},
		"docvalue_fields": headerFields,
	}))
	hits, _ := hitsOf(answer)
	versions := make([]archival.Version, 0, len(hits))
	for _, hit := range hits {
		version := archival.Version{Index: hit.index}
		header, headerErr := format.ParseHeader(hit.header)
		startErr := version.Start.Entity.UnmarshalText([]byte(gjson.Get(hit.source, "start").Str))
		endErr := version.End.Entity.UnmarshalText([]byte(gjson.Get(hit.source, "end").Str))
		if headerErr == nil && startErr == nil && endErr == nil {
			version.Header = header
			version.Ending = hit.ending
			versions = append(versions, version)
		}
	}
	return versions, err
}
