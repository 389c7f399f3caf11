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
	inContextIndex Filter
}

func (a *Archive) filtersOf(r archival.Range) rangeFilters {
	return rangeFilters{Range: r, inContextIndex: a.inContextIndex()}
}

func (a *Archive) inContextIndex() Filter { return Terms(fieldIndex, a.Names().Context()) }

// firstVersions selects the first version of each entity.
func firstVersions() Filter { return Not(Has(Revised)) }

// roundedEnd is the end of the range, ready to be cut to a millisecond without losing anything that the range covers.
func (f rangeFilters) roundedEnd() time.Time { return f.To.Add(time.Millisecond - 1) }

// inRange selects the documents with a time that the range covers, or that shares a millisecond with one of its edges.
func (f rangeFilters) inRange(field Field) Filter {
	if f.All {
		return And()
	}
	return During(field, f.From, f.roundedEnd())
}

// dueInRange selects the versions of due nodes with a time in the range, whatever their labels.
func (f rangeFilters) dueInRange() Filter { return And(f.inRange(Time), Not(f.inContextIndex)) }

func (f rangeFilters) withLabels() Filter {
	if len(f.Labels) == 0 {
		return And()
	}
	return Terms(Labels, f.Labels...)
}

// ofTypes goes by index, because a relationship's type is not searchable.
func (f rangeFilters) ofTypes() Filter {
	if len(f.Types) == 0 {
		return And()
	}
	var names []string
	for _, index := range f.Indices {
		if index.Key.Kind == format.KindRelationship && slices.Contains(f.Types, index.Key.Name) {
			names = append(names, index.Name)
		}
	}
	return Terms(fieldIndex, names...)
}

// timedRelationships selects the relationships that are in the range by their own time.
func (f rangeFilters) timedRelationships() Filter {
	if !f.SelectsRelationshipsByTime() {
		return Not(And())
	}
	return And(f.ofTypes(), f.inRange(Time))
}
