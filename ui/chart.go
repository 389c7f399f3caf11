package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// Past these limits, labels are merged and a bar spans more than a month.
const (
	maxSeries = 7
	maxBars   = 124
	minBars   = 12
	maxTicks  = 10
)

// The months that a bar may span, and that may lie between two ticks.
var (
	barLengths  = []int{1, 3, 12, 60, 120, 600, 1200}
	tickLengths = []int{1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 12000}
)

// A chart is what the archive holds, as stacked bars. Every place in it is a percentage, so that it fits any width.
type chart struct {
	Unit   string // what a bar spans
	Series []series
	Bars   []bar
	Ticks  []tick // along time
	Levels []tick // along the counts
}

// A series is a label, a relationship type with times of its own, or all the small ones together.
type series struct {
	Name   string
	Total  int64
	Colour string
	months map[month]int64
}

type bar struct {
	Title, From, To string
	X, Width        percentage
	Total           int64
	Pieces          []piece
}

type piece struct {
	Colour    string
	Count     int64
	Y, Height percentage
}

type tick struct {
	At    percentage
	Text  string
	Minor bool // left out on a narrow screen
}

type percentage float64

func (p percentage) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

// allSeries lists what has a time, largest first.
func allSeries(coverage rangeread.Coverage) (all []series) {
	add := func(name string, tally archival.MonthlyCounts) {
		s := series{Name: name, months: map[month]int64{}}
		for text, count := range tally.Months {
			if at, err := time.Parse("2006-01", text); err == nil {
				s.months[monthOf(at)], s.Total = count, s.Total+count
			}
		}
		if s.Total > 0 {
			all = append(all, s)
		}
	}
	for label, tally := range coverage.Labels {
		add(format.LabelName(label), tally)
	}
	for kind, tally := range coverage.Types {
		add("-["+kind+"]->", tally)
	}
	slices.SortFunc(all, func(a, b series) int { return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name)) })
	return all
}

func mergeSmall(all []series) []series {
	for i := range all {
		all[i].Colour = "c" + strconv.Itoa(i)
	}
	if len(all) <= maxSeries {
		return all
	}
	small := all[maxSeries-1:]
	rest := series{Name: fmt.Sprintf("%d others", len(small)), Colour: "rest", months: map[month]int64{}}
	for _, s := range small {
		rest.Total += s.Total
		for m, count := range s.months {
			rest.months[m] += count
		}
	}
	return append(all[:maxSeries-1], rest)
}

// newChart returns nil for an archive in which nothing has a time.
func newChart(coverage rangeread.Coverage) *chart {
	c := &chart{Series: mergeSmall(allSeries(coverage))}
	if len(c.Series) == 0 {
		return nil
	}
	first, last := month(math.MaxInt), month(0)
	for _, s := range c.Series {
		for m := range s.months {
			first, last = min(first, m), max(last, m)
		}
	}
	first = max(0, min(first, last-minBars+1))
	length := fitting(first, last, barLengths, maxBars)
	first = first.floor(length)
	c.Unit = cmp.Or(map[int]string{1: "month", 3: "quarter", 12: "year"}[length], fmt.Sprintf("%d years", length/12))
	c.Bars = make([]bar, int(last-first)/length+1)
	tickLength := fitting(first, last, slices.DeleteFunc(slices.Clone(tickLengths), func(l int) bool { return l%length != 0 }), maxTicks)
	width, tallest := 100/percentage(len(c.Bars)), int64(0)
	tickTitle := 12
	if tickLength < 12 {
		tickTitle = 1
	}
	for i := range c.Bars {
		start, x := first+month(i*length), percentage(i)*width
		c.Bars[i] = bar{Title: start.title(length), From: start.firstDay(), To: start.lastDay(length), X: x, Width: width}
		c.Bars[i].stack(c.Series, start, length)
		tallest = max(tallest, c.Bars[i].Total)
		if start.floor(tickLength) == start && x < 94 {
			c.Ticks = append(c.Ticks, tick{At: x, Text: start.title(tickTitle)})
		}
	}
	for i := range c.Ticks {
		c.Ticks[i].Minor = (len(c.Ticks) > 4 || tickLength < 12) && (i%2 == 1 || c.Ticks[i].At > 85)
	}
	c.scale(tallest)
	return c
}

// fitting returns the first of the lengths that cuts a span into at most so many parts.
func fitting(first, last month, lengths []int, parts int) (length int) {
	for _, length = range lengths {
		if int(last.floor(length)-first.floor(length))/length < parts {
			break
		}
	}
	return length
}

func (b *bar) stack(all []series, start month, length int) {
	for _, s := range all {
		p := piece{Colour: s.Colour}
		for m := range month(length) {
			p.Count += s.months[start+m]
		}
		if p.Count > 0 {
			b.Pieces, b.Total = append(b.Pieces, p), b.Total+p.Count
		}
	}
}

// scale gives the bars their heights, under a round number. A bar that holds anything can be seen.
func (c *chart) scale(tallest int64) {
	step := int64(1)
	for i := 0; 4*step < tallest; i++ {
		step = step * []int64{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10
	}
	top := (tallest + step - 1) / step * step
	for level := int64(0); level <= top; level += step {
		text := strings.ReplaceAll(humanize.SIWithDigits(float64(level), 1, ""), " ", "")
		c.Levels = append(c.Levels, tick{At: 100 - 100*percentage(level)/percentage(top), Text: text})
	}
	for _, b := range c.Bars {
		height, y := max(1.5, 100*percentage(b.Total)/percentage(top)), percentage(100)
		for i := range b.Pieces {
			p := &b.Pieces[i]
			p.Height = height * percentage(p.Count) / percentage(b.Total)
			y -= p.Height
			p.Y = y
		}
	}
}
