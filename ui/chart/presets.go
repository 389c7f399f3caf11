package chart

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Preset is a month, a quarter or a year that can be picked with one click.
type Preset struct {
	Title    string
	Period   string // as it would be typed into a date field, and as ParsePreset reads it
	Name     string // a name for a snapshot of it
	From, To string // its first and its last day
}

// Presets returns the latest month, the four latest quarters and the two latest years that hold something.
func Presets(coverage rangeread.Coverage) []Preset {
	months := monthsOf(allSeries(coverage))
	return slices.Concat(
		latestPresets(months, oneMonth, 1),
		latestPresets(months, oneQuarter, 4),
		latestPresets(months, oneYear, 2))
}

// latestPresets returns up to limit periods of one length in which the ordered months lie, newest first.
func latestPresets(months []month, length, limit int) []Preset {
	var starts []month
	for _, m := range slices.Backward(months) {
		starts = append(starts, m.floor(length))
	}
	starts = slices.Compact(starts)

	var presets []Preset
	for _, start := range starts[:min(limit, len(starts))] {
		presets = append(presets, newPreset(period{start: start, months: length}))
	}
	return presets
}

func newPreset(p period) Preset {
	title := p.title()
	typed := title
	if p.months == oneQuarter {
		typed = fmt.Sprintf("%04d-Q%d", p.start.year(), p.start.quarter())
	}
	return Preset{
		Title:  title,
		Period: typed,
		Name:   strings.ToLower(strings.ReplaceAll(title, " ", "_")),
		From:   p.firstDay(),
		To:     p.lastDay(),
	}
}

// ParsePreset reads a preset's Period, which a browser without JavaScript sends when its button is pressed.
func ParsePreset(text string) (preset Preset, ok bool) {
	dates, err := when.ParseDate(text, time.UTC)
	if err != nil {
		return Preset{}, false
	}
	start := monthOf(dates.Start)
	months := int(monthOf(dates.End) - start)
	if months <= 0 {
		return Preset{}, false
	}
	return newPreset(period{start: start, months: months}), true
}

// NameOf returns a name for a snapshot from start to before end: a preset's, or else one made of its first and its last
// month or day.
func NameOf(start, end time.Time) string {
	firstDay := start.Format(time.DateOnly)
	lastDay := end.Add(-time.Nanosecond).Format(time.DateOnly)
	for _, length := range []int{oneMonth, oneQuarter, oneYear} {
		preset := newPreset(period{start: monthOf(start).floor(length), months: length})
		if preset.From == firstDay && preset.To == lastDay {
			return preset.Name
		}
	}
	if start.Day() == 1 && end.Day() == 1 && firstDay != lastDay {
		const yearAndMonth = len("2006-01")
		return firstDay[:yearAndMonth] + "_to_" + lastDay[:yearAndMonth]
	}
	return strings.Join(slices.Compact([]string{firstDay, lastDay}), "_to_")
}
