package probe

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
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

	reader  when.Reader
	misfit  any   // an unreadable value
	numbers int64 // readable values that are bare numbers
	farOff  int64 // of those, the ones that no event of the past would have
	packed  int64 // of the bare numbers, the ones read as epoch times whose digits also spell a date
}

// timeFormats are the spellings besides ISO 8601 that are tried. Day first comes before month first.
var timeFormats = func() (formats []string) {
	for _, day := range []string{"%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"} {
		formats = append(formats, day, day+" %H:%M", day+" %H:%M:%S", day+" %I:%M:%S %p")
	}
	return append(formats, "%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%a, %d %b %Y %H:%M:%S %z", "%a, %d %b %Y %H:%M:%S GMT",
		"%a %b %d %H:%M:%S %z %Y", "%d/%b/%Y:%H:%M:%S %z")
}()

// earlyYear is the earliest that is tried on numbers from before 1990.
const earlyYear = "1971"

// earlyUnits are tried with earlyYear. Nanoseconds are not, since they would read .NET ticks as 1990.
var earlyUnits = []string{"s", "ms", "us"}

// findTimes returns the properties that hold a time, best first.
func findTimes(sample []neo4jdb.Specimen, zone *time.Location) (times []TimeProperty) {
	values := map[string][]any{}
	for _, specimen := range sample {
		for _, property := range specimen.Properties {
			values[property.Key] = append(values[property.Key], property.Value)
		}
	}
	for _, property := range slices.Sorted(maps.Keys(values)) {
		if t := bestReading(property, values[property], zone); t.plausible() {
			times = append(times, t)
		}
	}
	// A property that few entities have says little about the rest, whatever its name.
	rare := func(t TimeProperty) int64 { return 1 - min(2*t.Readable/int64(len(sample)), 1) }
	slices.SortStableFunc(times, func(a, b TimeProperty) int {
		return cmp.Or(cmp.Compare(rare(a), rare(b)), cmp.Compare(meaningOf(a.Property), meaningOf(b.Property)),
			cmp.Compare(b.Readable, a.Readable), a.Oldest.Compare(b.Oldest))
	})
	return times
}

// packsDates reports whether too many epoch numbers spell dates, as 1312261612 does, for that to be chance.
func (t TimeProperty) packsDates() bool { return t.packed >= 3 && 5*t.packed >= 4*t.numbers }

// mayCountFrom2001 reports whether epoch numbers would also make sense on Apple's clock, which starts 31 years later.
func (t TimeProperty) mayCountFrom2001() bool {
	epochsOnly := !slices.ContainsFunc(t.Forms, func(form string) bool { return !hasWord(form, "epoch") })
	return epochsOnly && t.Newest.AddDate(31, 0, -1).Before(time.Now())
}

func (t TimeProperty) plausible() bool {
	if t.packsDates() || t.mayCountFrom2001() {
		return false
	}
	return t.Readable >= 4*t.Unreadable && t.farOff*20 <= t.Readable && (t.numbers == 0 || meaningOf(t.Property) != quantity)
}

// bestReading returns the plainest way to read the most values.
func bestReading(property string, values []any, zone *time.Location) TimeProperty {
	best := read(config.Rule{Time: property}, values, zone)
	if best.Unreadable == 0 {
		return best
	}
	var rules []config.Rule
	for _, layout := range timeFormats {
		rules = append(rules, config.Rule{Time: property, Format: layout})
	}
	// Small numbers fit some year after 1970 in some unit, so only a name can vouch for them.
	if hasWord(property, "date", "timestamp", "epoch") || meaningOf(property) == creation || meaningOf(property) == lifelong {
		for _, unit := range earlyUnits {
			// Numbers of another kind crowd into the 1970s, so some value must show the unit without reaching back.
			if t := read(config.Rule{Unit: unit}, values, zone); t.numbers > t.farOff && !t.packsDates() {
				rules = append(rules, config.Rule{Time: property, Unit: unit, Earliest: earlyYear})
			}
		}
	}
	few := append(slices.Clone(values[:min(len(values), 10)]), best.misfit)
	plain := read(config.Rule{}, few, zone).Readable
	for _, rule := range rules {
		if read(rule, few, zone).Readable <= plain {
			continue
		}
		switch t := read(rule, values, zone); {
		case t.Readable > best.Readable:
			best = t
		case t.Readable == best.Readable && len(t.Format) > 5 && t.Format[3:5]+t.Format[2:3]+t.Format[:2]+t.Format[5:] == best.Format:
			best.OtherFormat = t.Format
		}
	}
	return best
}

// read reads values as a run under this rule would.
func read(rule config.Rule, values []any, zone *time.Location) TimeProperty {
	t := TimeProperty{Property: rule.Time, Format: rule.Format, Unit: rule.Unit, Earliest: rule.Earliest, reader: rule.Reader(zone)}
	soon := time.Now().AddDate(1, 0, 0)
	for _, value := range values {
		at, form, ok := t.reader.Read(neo4jdb.TimeValue(value))
		if !ok {
			t.Unreadable, t.misfit = t.Unreadable+1, value
			continue
		}
		if t.Readable++; t.Readable == 1 || at.Before(t.Oldest) {
			t.Oldest = at
		}
		if at.After(t.Newest) {
			t.Newest = at
		}
		if !slices.Contains(t.Forms, form) {
			t.Forms = append(t.Forms, form)
		}
		if isNumber(value, form) {
			t.numbers++
			if at.After(soon) || at.Year() < 1900 {
				t.farOff++
			}
			if hasWord(form, "epoch") && spellsDate(value) {
				t.packed++
			}
		}
	}
	return t
}

func isNumber(value any, form string) bool {
	if text, isText := value.(string); isText {
		return form != when.FormISO && !slices.ContainsFunc([]byte(text), func(b byte) bool { return b-'0' > 9 }) || hasWord(form, "epoch")
	}
	_, native := value.(format.Temporal)
	return !native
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

// of returns the time that this property gives an entity.
func (t TimeProperty) of(properties format.Properties) (time.Time, bool) {
	at, _, ok := t.reader.Read(neo4jdb.TimeValue(properties.Get(t.Property)))
	return at, ok
}
