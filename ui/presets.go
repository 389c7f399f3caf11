package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
)

// A preset is a month, a quarter or a year to pick with one click.
type preset struct {
	Title    string
	Period   string // as a date is typed
	Name     string // for a snapshot of it
	From, To string
}

// presetsFor offers the latest periods that hold something.
func presetsFor(coverage rangeread.Coverage) (presets []preset) {
	var months []month
	for _, s := range allSeries(coverage) {
		for m := range s.months {
			months = append(months, m)
		}
	}
	slices.Sort(months)
	for _, kind := range []struct{ length, count int }{{1, 1}, {3, 4}, {12, 2}} {
		var starts []month
		for _, m := range slices.Backward(months) {
			starts = append(starts, m.floor(kind.length))
		}
		starts = slices.Compact(starts)
		for _, start := range starts[:min(kind.count, len(starts))] {
			presets = append(presets, newPreset(start, kind.length))
		}
	}
	return presets
}

func newPreset(start month, length int) preset {
	p := preset{Title: start.title(length), From: start.firstDay(), To: start.lastDay(length)}
	p.Name = strings.ToLower(strings.ReplaceAll(p.Title, " ", "_"))
	if p.Period = p.Title; length == 3 {
		p.Period = fmt.Sprintf("%04d-Q%d", start/12, start%12/3+1)
	}
	return p
}

// parsePreset reads the button that a browser without JavaScript sends.
func parsePreset(period string) (preset, bool) {
	span, err := when.ParseDate(period, time.UTC)
	start, length := monthOf(span.Start), int(monthOf(span.End)-monthOf(span.Start))
	return newPreset(start, length), err == nil && length > 0
}
