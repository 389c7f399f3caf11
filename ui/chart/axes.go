package chart

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	// minBars keeps the bars of a young archive narrow, by adding empty months before it.
	minBars = 12
	// maxBars is the limit past which a bar spans a longer period.
	maxBars = 124

	maxTimeTicks  = 10
	maxCountSteps = 4
	// maxNarrowTicks is how many years a narrow screen has room to name.
	maxNarrowTicks = 4
)

const (
	// A tick further right than lastTickAt has no room for its text.
	lastTickAt Percentage = 94
	// lastNarrowTickAt is the same limit on a narrow screen.
	lastNarrowTickAt Percentage = 85
)

// barLengths are the numbers of months that a bar may span.
var barLengths = []int{oneMonth, oneQuarter, oneYear, 5 * oneYear, 10 * oneYear, 50 * oneYear, 100 * oneYear}

// tickIntervals are the numbers of months that may lie between two ticks.
var tickIntervals = []int{1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 12000}

// A Tick is a labelled position on an axis.
type Tick struct {
	At    Percentage
	Text  string
	Minor bool // left out on a narrow screen
}

// A timeAxis runs from one month to another, in bars of equal length.
type timeAxis struct {
	first, last month
	barMonths   int
}

// newTimeAxis returns an axis that covers some months, which are in order.
func newTimeAxis(months []month) timeAxis {
	axis := timeAxis{first: months[0], last: months[len(months)-1]}
	axis.first = max(0, min(axis.first, axis.last-minBars+1))
	axis.barMonths = axis.shortestLength(barLengths, maxBars)
	axis.first = axis.first.floor(axis.barMonths)
	return axis
}

// shortestLength returns the first of the lengths that cuts the axis into at most maxPeriods, or else the last.
func (a timeAxis) shortestLength(lengths []int, maxPeriods int) int {
	for _, months := range lengths {
		periods := int(a.last.floor(months)-a.first.floor(months))/months + 1
		if periods <= maxPeriods {
			return months
		}
	}
	return lengths[len(lengths)-1]
}

func (a timeAxis) unit() string {
	switch a.barMonths {
	case oneMonth:
		return "month"
	case oneQuarter:
		return "quarter"
	case oneYear:
		return "year"
	default:
		return fmt.Sprintf("%d years", a.barMonths/oneYear)
	}
}

func (a timeAxis) barPeriods() []period {
	var periods []period
	for start := a.first; start <= a.last; start += month(a.barMonths) {
		periods = append(periods, period{start: start, months: a.barMonths})
	}
	return periods
}

// tickInterval returns the months between two ticks, which are a whole number of bars.
func (a timeAxis) tickInterval() int {
	var wholeBars []int
	for _, months := range tickIntervals {
		if months%a.barMonths == 0 {
			wholeBars = append(wholeBars, months)
		}
	}
	return a.shortestLength(wholeBars, maxTimeTicks)
}

// ticks labels the left edges of some bars with their year or, if ticks are closer than a year, with their month.
func (a timeAxis) ticks(bars []Bar) []Tick {
	interval := a.tickInterval()
	namesMonths := interval < oneYear
	namedLength := oneYear
	if namesMonths {
		namedLength = oneMonth
	}
	var ticks []Tick
	for _, bar := range bars {
		start := bar.period.start
		if start.floor(interval) == start && bar.X < lastTickAt {
			named := period{start: start, months: namedLength}
			ticks = append(ticks, Tick{At: bar.X, Text: named.title()})
		}
	}
	if crowded := namesMonths || len(ticks) > maxNarrowTicks; crowded {
		for i := range ticks {
			ticks[i].Minor = i%2 == 1 || ticks[i].At > lastNarrowTickAt
		}
	}
	return ticks
}

// A countAxis runs from zero to top, in steps of a round number.
type countAxis struct{ step, top int64 }

func newCountAxis(tallest int64) countAxis {
	step := roundStep(tallest)
	steps := (tallest + step - 1) / step
	return countAxis{step: step, top: steps * step}
}

// roundStep returns the first of 1, 2, 5, 10, 20, 50 and so on that reaches a count within maxCountSteps.
func roundStep(count int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if maxCountSteps*step >= count {
				return step
			}
		}
	}
}

func (a countAxis) ticks() []Tick {
	var ticks []Tick
	for count := int64(0); count <= a.top; count += a.step {
		height := 100 * Percentage(count) / Percentage(a.top)
		ticks = append(ticks, Tick{At: 100 - height, Text: abbreviate(count)})
	}
	return ticks
}

// abbreviate writes 1500 as "1.5k".
func abbreviate(count int64) string {
	const decimals = 1
	return strings.ReplaceAll(humanize.SIWithDigits(float64(count), decimals, ""), " ", "")
}
