package chart

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// maxSeries is how many colours a chart has.
const maxSeries = 7

// A Series is a label, a relationship type with times of its own, or all the small ones together.
type Series struct {
	Name    string
	Total   int64
	Colour  string // a class in site.css
	byMonth map[month]int64
}

func newSeries(name string, counts archival.MonthlyCounts) Series {
	series := Series{Name: name, byMonth: map[month]int64{}}
	for text, count := range counts.Months {
		if start, err := time.Parse("2006-01", text); err == nil {
			series.byMonth[monthOf(start)] = count
			series.Total += count
		}
	}
	return series
}

func (s Series) countIn(p period) int64 {
	var count int64
	for m := p.start; m <= p.lastMonth(); m++ {
		count += s.byMonth[m]
	}
	return count
}

// allSeries returns the labels and types whose entities have times, largest first.
func allSeries(coverage rangeread.Coverage) []Series {
	var all []Series
	for label, counts := range coverage.Labels {
		all = append(all, newSeries(format.LabelName(label), counts))
	}
	for relationshipType, counts := range coverage.Types {
		all = append(all, newSeries("-["+relationshipType+"]->", counts))
	}
	all = slices.DeleteFunc(all, func(series Series) bool { return series.Total <= 0 })
	slices.SortFunc(all, func(a, b Series) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// colourSeries gives each series a colour. If there are more series than colours, the smallest are merged into one.
func colourSeries(all []Series) []Series {
	for i := range all {
		all[i].Colour = "c" + strconv.Itoa(i)
	}
	if len(all) <= maxSeries {
		return all
	}
	large, small := all[:maxSeries-1], all[maxSeries-1:]
	return append(large, merge(small))
}

func merge(small []Series) Series {
	merged := Series{Name: fmt.Sprintf("%d others", len(small)), Colour: "rest", byMonth: map[month]int64{}}
	for _, series := range small {
		merged.Total += series.Total
		for m, count := range series.byMonth {
			merged.byMonth[m] += count
		}
	}
	return merged
}

// monthsOf returns the months that the series have counts for, oldest first.
func monthsOf(all []Series) []month {
	var months []month
	for _, series := range all {
		months = slices.AppendSeq(months, maps.Keys(series.byMonth))
	}
	slices.Sort(months)
	return slices.Compact(months)
}
