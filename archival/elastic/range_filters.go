package elastic

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// rangeFilters builds the filters for one range.
type rangeFilters struct {
	archival.Range
	due queryFilter
}

func (a *Archive) filtersOf(r archival.Range) rangeFilters {
	return rangeFilters{Range: r, due: a.due()}
}

func (a *Archive) inContextIndex() queryFilter { return terms(fieldIndex, a.Names().Context()) }

// firstVersions selects the first version of each entity.
func firstVersions() queryFilter { return not(has(fieldRevised)) }

// roundedEnd is the end of the range, ready to be cut to a millisecond without losing anything that the range covers.
func (f rangeFilters) roundedEnd() time.Time { return f.To.Add(time.Millisecond - 1) }

// inRange selects the documents with a time that the range covers, or that shares a millisecond with one of its edges.
func (f rangeFilters) inRange(field fieldName) queryFilter {
	if f.All {
		return and()
	}
	return during(field, f.From.Add(-f.Slack), f.roundedEnd().Add(f.Slack))
}

// selectedNodes selects the versions of due nodes that have a time in the range, and one of its labels if it has any.
func (f rangeFilters) selectedNodes() queryFilter {
	dueInRange := and(f.inRange(fieldTime), f.due)
	if len(f.Labels) == 0 {
		return dueInRange
	}
	return and(dueInRange, terms(fieldLabels, f.Labels...))
}

// ofTypes selects the due relationships of the range's types. It goes by index, because a type is not searchable.
func (f rangeFilters) ofTypes() queryFilter {
	if len(f.Types) == 0 {
		return f.due
	}
	var names []string
	for _, index := range f.Indices {
		if index.Key.Kind == format.KindRelationship && slices.Contains(f.Types, index.Key.Name) {
			names = append(names, index.Name)
		}
	}
	return and(f.due, terms(fieldIndex, names...))
}

// timedRelationships selects the relationships that are in the range by their own time.
func (f rangeFilters) timedRelationships() queryFilter {
	if !f.SelectsRelationshipsByTime() {
		return not(and())
	}
	return and(f.ofTypes(), f.inRange(fieldTime))
}

// seenAt selects what archival.ContextMoment.Saw does.
func seenAt(moment archival.ContextMoment) queryFilter {
	return and(has(fieldContext), writtenBetween(0, moment.Run), or(notEnded(), endedAfter(moment.Run)))
}

// rememberedAt selects what archival.ContextMoment.Remembers does.
func rememberedAt(moment archival.ContextMoment) queryFilter {
	ended := between(fieldUntil, int64(moment.Began)+1, int64(moment.Run)+1)
	return and(has(fieldContext), endedBy(format.Deleted, format.Replaced), ended)
}
