package subject

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// temporalLayouts are the ways in which a user may write a date or a time. No text fits two of them.
var temporalLayouts = map[format.TemporalKind]string{
	format.Date:          time.DateOnly,
	format.LocalDateTime: "2006-01-02T15:04:05",
	format.DateTime:      time.RFC3339,
}

// wantedValues holds, for each property of a search, every value that the typed text may mean.
type wantedValues map[string][]any

func parseWantedValues(typed map[string]string) wantedValues {
	wanted := wantedValues{}
	for name, text := range typed {
		wanted[name] = meaningsOf(text)
	}
	return wanted
}

// meaningsOf returns the text itself, and each value of another type that is written so.
func meaningsOf(text string) []any {
	meanings := []any{text}
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		meanings = append(meanings, integer)
		fitsFloat := int64(float64(integer)) == integer
		if !fitsFloat {
			return meanings
		}
	}
	if float, err := strconv.ParseFloat(text, 64); err == nil {
		return append(meanings, float)
	}
	// ParseBool also takes the single letters t and f, which do not mean a boolean here.
	if boolean, err := strconv.ParseBool(text); err == nil && len(text) > 1 {
		return append(meanings, boolean)
	}
	isoText := strings.Replace(text, " ", "T", 1)
	for kind, layout := range temporalLayouts {
		if at, err := time.Parse(layout, isoText); err == nil {
			return append(meanings, format.Temporal{Kind: kind, At: at})
		}
	}
	return meanings
}

// hasAll reports whether a value is wanted for each of these properties.
func (w wantedValues) hasAll(names []string) bool {
	for _, name := range names {
		if w[name] == nil {
			return false
		}
	}
	return true
}

// combinations lists every way to give each of these properties one of its meanings. The names must be sorted.
func (w wantedValues) combinations(names []string) []format.Properties {
	if len(names) == 0 {
		return []format.Properties{nil}
	}
	first := names[0]
	var all []format.Properties
	for _, rest := range w.combinations(names[1:]) {
		for _, meaning := range w[first] {
			combination := format.Properties{{Key: first, Value: meaning}}
			all = append(all, append(combination, rest...))
		}
	}
	return all
}

// match reports whether each wanted property has one of its meanings.
func (w wantedValues) match(properties format.Properties) bool {
	for name, meanings := range w {
		stored := properties.Get(name)
		if !slices.ContainsFunc(meanings, func(meaning any) bool { return isSameValue(meaning, stored) }) {
			return false
		}
	}
	return true
}

// isSameValue lets an instant match in any zone. A meaning is never a list, so == cannot panic.
func isSameValue(meaning, stored any) bool {
	wanted, isTemporal := meaning.(format.Temporal)
	if !isTemporal {
		return meaning == stored
	}
	actual, _ := stored.(format.Temporal)
	return wanted.Kind == actual.Kind && wanted.At.Equal(actual.At)
}
