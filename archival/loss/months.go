package loss

import (
	"maps"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// Months counts documents by month in UTC, as "2006-01". A relationship counts under the month of each end and under
// that of its own time, so the sum may exceed the number of documents.
type Months map[string]int64

// These keys of Months stand for no month.
const (
	timeless = "timeless" // context, which ranges hold whatever their dates
	undated  = "undated"  // documents whose times were not recorded
)

// monthsOf sorts the documents of an index by the ranges that they belong to.
func monthsOf(kind format.Kind, counts archival.MonthlyCounts) Months {
	months := Months{}
	if kind == format.KindContextNode {
		months.add(Months{timeless: counts.Count})
		return months
	}
	months.add(counts.Months)
	months.add(counts.OwnMonths)
	months.add(Months{timeless: counts.Timeless})
	return months
}

// add leaves out what is not above zero, so a Months has no empty month.
func (m Months) add(more Months) {
	for month, count := range more {
		if count > 0 {
			m[month] += count
		}
	}
}

// less returns the months in which m has more than other, with the difference.
func (m Months) less(other Months) Months { return archival.MonthsLess(m, other) }

// within returns as much of m as other has too.
func (m Months) within(other Months) Months { return m.less(m.less(other)) }

func (m Months) sum() (sum int64) {
	for count := range maps.Values(m) {
		sum += count
	}
	return sum
}
