// Package chart lays out what an archive holds over time: a stacked bar chart, and the periods offered above it. It
// only computes; the template "chart" of package ui draws the result as SVG.
package chart

import (
	"strconv"

	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// minBarHeight lets a bar that holds anything be seen.
const minBarHeight Percentage = 1.5

// A Percentage is a position or a length, relative to the plot so that a chart fits any width. Y counts from the top.
type Percentage float64

// String returns the value as an SVG attribute takes it.
func (p Percentage) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

// A Chart has a bar for each period, and in each bar a segment for each series.
type Chart struct {
	Unit       string // what a bar spans, such as "quarter"
	Series     []Series
	Bars       []Bar
	TimeTicks  []Tick
	CountTicks []Tick
}

// A Bar is what the archive holds of one period.
type Bar struct {
	Title    string
	From, To string // its first and its last day
	X, Width Percentage
	Total    int64
	Segments []Segment // from the bottom up
	period   period
}

// A Segment is one series' share of a bar.
type Segment struct {
	Colour    string
	Count     int64
	Y, Height Percentage
}

// New returns the chart of an archive, or nil if nothing in the archive has a time.
func New(coverage rangeread.Coverage) *Chart {
	series := colourSeries(allSeries(coverage))
	if len(series) == 0 {
		return nil
	}
	axis := newTimeAxis(monthsOf(series))
	bars := newBars(axis.barPeriods(), series)

	var tallest int64
	for _, bar := range bars {
		tallest = max(tallest, bar.Total)
	}
	counts := newCountAxis(tallest)
	for i := range bars {
		bars[i].stackSegments(counts.top)
	}
	return &Chart{
		Unit:       axis.unit(),
		Series:     series,
		Bars:       bars,
		TimeTicks:  axis.ticks(bars),
		CountTicks: counts.ticks(),
	}
}

// newBars returns bars that fill the width of the plot. Their segments have counts, but no heights yet.
func newBars(periods []period, all []Series) []Bar {
	width := 100 / Percentage(len(periods))
	bars := make([]Bar, len(periods))
	for i, period := range periods {
		bar := Bar{
			Title:  period.title(),
			From:   period.firstDay(),
			To:     period.lastDay(),
			X:      Percentage(i) * width,
			Width:  width,
			period: period,
		}
		for _, series := range all {
			if count := series.countIn(period); count > 0 {
				bar.Segments = append(bar.Segments, Segment{Colour: series.Colour, Count: count})
				bar.Total += count
			}
		}
		bars[i] = bar
	}
	return bars
}

// stackSegments sizes and positions the segments, given the count at the top of the plot.
func (b *Bar) stackSegments(top int64) {
	barHeight := max(minBarHeight, 100*Percentage(b.Total)/Percentage(top))
	y := Percentage(100)
	for i := range b.Segments {
		segment := &b.Segments[i]
		segment.Height = barHeight * Percentage(segment.Count) / Percentage(b.Total)
		y -= segment.Height
		segment.Y = y
	}
}
