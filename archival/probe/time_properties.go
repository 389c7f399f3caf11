package probe

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A TimeProperty is a property that holds a time, how a rule reads it, and what that gave on a sample.
type TimeProperty struct {
	Property string `json:"property"`
	Format   string `json:"format,omitempty"`
	Unit     string `json:"unit,omitempty"`
	Earliest string `json:"earliest,omitempty"`
	// OtherFormat fits the sample as well as Format does, with day and month exchanged.
	OtherFormat string `json:"other_format,omitempty"`

	Forms      []string  `json:"forms"`
	Oldest     time.Time `json:"oldest"`
	Newest     time.Time `json:"newest"`
	Readable   int64     `json:"readable"`
	Unreadable int64     `json:"unreadable"`

	reader          when.Reader
	unreadableValue any   // an example
	numbers         int64 // the readable values that are bare numbers
	unlikelyNumbers int64 // of those, the ones that read as a time before 1900, or over a year from now
	dateLikeNumbers int64 // of those numbers, the ones read as epoch times whose digits also spell a date
}

// findTimes returns the properties that hold a time, best first.
func findTimes(sample []neo4jdb.SampledEntity, zone *time.Location) []TimeProperty {
	values := map[string][]any{}
	for _, specimen := range sample {
		for _, property := range specimen.Properties {
			values[property.Key] = append(values[property.Key], property.Value)
		}
	}
	var times []TimeProperty
	for _, property := range slices.Sorted(maps.Keys(values)) {
		if reading := bestReading(property, values[property], zone); reading.isPlausible() {
			times = append(times, reading)
		}
	}
	// A property that fewer than half of the entities have says little about the rest, whatever its name.
	rarity := func(t TimeProperty) int {
		if 2*t.Readable < int64(len(sample)) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(times, func(a, b TimeProperty) int {
		return cmp.Or(
			cmp.Compare(rarity(a), rarity(b)),
			cmp.Compare(meaningOf(a.Property), meaningOf(b.Property)),
			cmp.Compare(b.Readable, a.Readable),
			a.Oldest.Compare(b.Oldest),
		)
	})
	return times
}

// isPlausible reports whether the property is likely to hold times, and to be read in the right way.
func (t TimeProperty) isPlausible() bool {
	if t.numbersSpellDates() || t.mayCountFrom2001() {
		return false
	}
	mostAreReadable := t.Readable >= 4*t.Unreadable
	fewAreUnlikely := 20*t.unlikelyNumbers <= t.Readable
	isQuantity := t.numbers > 0 && meaningOf(t.Property) == quantity
	return mostAreReadable && fewAreUnlikely && !isQuantity
}

// numbersSpellDates reports whether too many epoch numbers spell dates, as 1312261612 does, for that to be chance: at
// least three, and at least four in five.
func (t TimeProperty) numbersSpellDates() bool {
	return t.dateLikeNumbers >= 3 && 5*t.dateLikeNumbers >= 4*t.numbers
}

// mayCountFrom2001 reports whether epoch numbers would also make sense in Apple's epoch, which starts 31 years later.
func (t TimeProperty) mayCountFrom2001() bool {
	for _, form := range t.Forms {
		if !isEpochForm(form) {
			return false
		}
	}
	return t.Newest.AddDate(31, 0, -1).Before(time.Now())
}

// readsLike reports whether both read the same property in the same way.
func (t TimeProperty) readsLike(other TimeProperty) bool {
	return t.Property == other.Property && t.Format == other.Format && t.Unit == other.Unit
}

// readFrom returns the time that this property gives an entity.
func (t TimeProperty) readFrom(properties format.Properties) (time.Time, bool) {
	at, _, ok := t.reader.Read(neo4jdb.TimeValue(properties.Get(t.Property)))
	return at, ok
}

// readValues reads values as a run under this rule would.
func readValues(rule config.Rule, values []any, zone *time.Location) TimeProperty {
	reading := TimeProperty{
		Property: rule.Time,
		Format:   rule.Format,
		Unit:     rule.Unit,
		Earliest: rule.Earliest,
		reader:   rule.Reader(zone),
	}
	nextYear := time.Now().AddDate(1, 0, 0)
	for _, value := range values {
		reading.observe(value, nextYear)
	}
	return reading
}

// observe reads one value and counts it. A number that reads as a time after latest is unlikely.
func (t *TimeProperty) observe(value any, latest time.Time) {
	at, form, ok := t.reader.Read(neo4jdb.TimeValue(value))
	if !ok {
		t.Unreadable++
		t.unreadableValue = value
		return
	}
	if t.Readable == 0 || at.Before(t.Oldest) {
		t.Oldest = at
	}
	if at.After(t.Newest) {
		t.Newest = at
	}
	t.Readable++
	if !slices.Contains(t.Forms, form) {
		t.Forms = append(t.Forms, form)
	}
	if !isBareNumber(value, form) {
		return
	}
	t.numbers++
	if at.After(latest) || at.Year() < 1900 {
		t.unlikelyNumbers++
	}
	if isEpochForm(form) && spellsDate(value) {
		t.dateLikeNumbers++
	}
}

func isEpochForm(form string) bool { return hasWord(form, "epoch") }

// isBareNumber reports whether a value that was read as a time in this form could also be a number of another kind.
func isBareNumber(value any, form string) bool {
	switch v := value.(type) {
	case format.Temporal:
		return false
	case string:
		onlyDigits := strings.Trim(v, "0123456789") == ""
		return (onlyDigits && form != when.FormISO) || isEpochForm(form)
	}
	return true
}

func spellsDate(value any) bool {
	switch v := value.(type) {
	case int64:
		return when.SpellsDate(v)
	case float64:
		return when.SpellsDate(int64(v))
	case string:
		n, err := strconv.ParseInt(v, 10, 64)
		return err == nil && when.SpellsDate(n)
	}
	return false
}
