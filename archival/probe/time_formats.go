package probe

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/config"
)

// timeFormats are the formats besides ISO 8601 that are tried. Day first comes before month first.
var timeFormats = slices.Concat(
	withTimesOfDay(
		"%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d",
		"%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y",
	),
	[]string{
		"%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S",
		"%a, %d %b %Y %H:%M:%S %z", "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %z %Y", "%d/%b/%Y:%H:%M:%S %z",
	},
)

// twoDigitYearFormats are tried too. They have every order of the fields that is in use, so that bestReading sees when
// the values fit more than one.
var twoDigitYearFormats = withTimesOfDay(
	"%d.%m.%y", "%m.%d.%y", "%y.%m.%d", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d",
	"%d-%b-%y", "%y-%b-%d", "%d %b %y", "%y %b %d", "%b %d, %y",
)

func withTimesOfDay(dates ...string) (formats []string) {
	for _, date := range dates {
		formats = append(formats, date, date+" %H:%M", date+" %H:%M:%S", date+" %I:%M %p", date+" %I:%M:%S %p")
	}
	return formats
}

// earlyYear is the value of a rule's "earliest" that is tried on epoch numbers from before 1990.
const earlyYear = "1971"

// earlyUnits are tried with earlyYear. Nanoseconds are not, since they would read .NET ticks as 1990.
var earlyUnits = []string{"s", "ms", "us"}

// bestReading finds the simplest rule that reads the most values, and returns what it gave.
func bestReading(property string, values []any, zone *time.Location) TimeProperty {
	best := readValues(config.Rule{Time: property}, values, zone)
	if best.faulty() == 0 {
		return best
	}
	// To save time, a rule reads all values only if it does better than the default on a few.
	const fewValues = 10
	few := append(slices.Clone(values[:min(len(values), fewValues)]), best.unreadableValue)
	readableByDefault := readValues(config.Rule{}, few, zone).Readable
	for _, rule := range candidateRules(property, values, zone) {
		if readValues(rule, few, zone).Readable <= readableByDefault {
			continue
		}
		reading := readValues(rule, values, zone)
		switch {
		case reading.Readable > best.Readable:
			best = reading
		case reading.Readable == best.Readable && ordersFieldsOtherwise(reading.Format, best.Format):
			// Years in place of days scatter the times over three decades, so the narrower span is the likelier.
			const margin = 365 * day
			if reading.Newest.Sub(reading.Oldest)+margin < best.Newest.Sub(best.Oldest) {
				best, reading = reading, best
			}
			best.OtherFormat = reading.Format
		}
	}
	return best
}

// candidateRules lists the ways, besides the default, in which a property may have to be read.
func candidateRules(property string, values []any, zone *time.Location) []config.Rule {
	var rules []config.Rule
	for _, layout := range slices.Concat(timeFormats, twoDigitYearFormats) {
		rules = append(rules, config.Rule{Time: property, Format: layout})
	}
	// Any small number is some year after 1970 in some unit, so early times are tried only if the name says "time".
	if !isClearlyNamedAsTime(property) {
		return rules
	}
	for _, unit := range earlyUnits {
		// Numbers of another kind crowd into the 1970s, so some value must fit the unit even without earlyYear.
		reading := readValues(config.Rule{Unit: unit}, values, zone)
		if reading.numbers > reading.unlikelyNumbers && !reading.numbersSpellDates() {
			rules = append(rules, config.Rule{Time: property, Unit: unit, Earliest: earlyYear})
		}
	}
	return rules
}

func isClearlyNamedAsTime(property string) bool {
	meaning := meaningOf(property)
	return meaning == creationTime || meaning == startOfLongLife || hasWord(property, "date", "timestamp", "epoch")
}

// ordersFieldsOtherwise reports whether two formats have the same fields in another order, as "%d/%m/%y" and
// "%y/%m/%d" have.
func ordersFieldsOtherwise(layout, other string) bool {
	letters := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	return layout != other && slices.Equal(letters(layout), letters(other))
}
