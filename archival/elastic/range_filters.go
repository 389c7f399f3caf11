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
	inContextIndex queryFilter
}

func (a *Archive) filtersOf(r archival.Range) rangeFilters {
	return rangeFilters{Range: r, inContextIndex: a.inContextIndex()}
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
	return during(field, f.From, f.roundedEnd())
}

// dueInRange selects the versions of due nodes with a time in the range, whatever their labels.
func (f rangeFilters) dueInRange() queryFilter {
	return and(f.inRange(fieldTime), not(f.inContextIndex))
}

func (f rangeFilters) withLabels() queryFilter {
	if len(f.Labels) == 0 {
		return and()
	}
	return terms(fieldLabels, f.Labels...)
}

// ofTypes goes by index, because a relationship's type is not searchable.
func (f rangeFilters) ofTypes() queryFilter {
	if len(f.Types) == 0 {
		return and()
	}
	var names []string
	for _, index := range f.Indices {
		if index.Key.Kind == format.KindRelationship && slices.Contains(f.Types, index.Key.Name) {
			names = append(names, index.Name)
		}
	}
	return terms(fieldIndex, names...)
}

// timedRelationships selects the relationships that are in the range by their own time.
func (f rangeFilters) timedRelationships() queryFilter {
	if !f.SelectsRelationshipsByTime() {
		return not(and())
	}
	return and(f.ofTypes(), f.inRange(fieldTime))
}
