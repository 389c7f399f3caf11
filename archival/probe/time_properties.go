package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A TimeProperty is a property that holds a time, how a rule reads it, and what that gave on the entities read.
type TimeProperty struct {
	Property string `json:"property"`
	Format   string `json:"format,omitempty"`
	Unit     string `json:"unit,omitempty"`
	Earliest string `json:"earliest,omitempty"`
	// OtherFormat fits the sample as well as Format does, and reads day, month and year in another order.
	OtherFormat string `json:"other_format,omitempty"`

	Forms      []string  `json:"forms"`
	Oldest     time.Time `json:"oldest"`
	Newest     time.Time `json:"newest"`
	Readable   int64     `json:"readable"`
	Unreadable int64     `json:"unreadable"`

	reader          when.Reader
	latest          time.Time // a number that reads as a later time is unlikely to be one
	unreadableValue any       // an example
	// placeholders are the first few different values that mean "never". unset counts those values, which are among
	// the Unreadable.
	placeholders    []any
	unset           int64
	numbers         int64 // the readable values that are bare numbers
	unlikelyNumbers int64 // of those, the ones that read as a time before 1900, or over a year from now
	dateLikeNumbers int64 // of those numbers, the ones read as epoch times whose digits also spell a date
	wholeDays       int64 // the readable values at midnight
	inJanuary1970   int64
	// byRecentHour counts the values of the hour of Newest, and of the hour before.
	byRecentHour [2]int64
}

// maxPlaceholders is the most different values that mean "never". A property with more holds other text.
const maxPlaceholders = 3

// maxYears is the span of times beyond which they are taken to be older than the database, as births are.
const maxYears = 30

// meaning is what the name says, unless the times span too long to date the making of entities.
func (t TimeProperty) meaning() meaning {
	named := meaningOf(t.Property)
	if (named == eventTime || named == unknownMeaning) && t.Oldest.AddDate(maxYears, 0, 0).Before(t.Newest) {
		return startOfLongLife
	}
	return named
}

// formRank is lowest for a native time, and highest for text in a format.
func (t TimeProperty) formRank() (rank int) {
	for _, form := range t.Forms {
		switch {
		case form == when.FormDatetime || form == when.FormLocalDatetime || form == when.FormDate:
		case isEpochForm(form):
			rank = max(rank, 1)
		case form == when.FormISO:
			rank = max(rank, 2)
		default:
			rank = 3
		}
	}
	return rank
}

// faulty counts the values that are unreadable, and no placeholders.
func (t TimeProperty) faulty() int64 { return t.Unreadable - t.unset }

func (t TimeProperty) unreadableExample() string {
	if text, isLong := t.unreadableValue.(longText); isLong {
		return fmt.Sprintf("%.60q", text)
	}
	shown, _ := format.AppendValue(nil, t.unreadableValue)
	return fmt.Sprintf("%.60s", shown)
}

// nearNewest counts the values within an hour or two of the newest.
func (t TimeProperty) nearNewest() int64 { return t.byRecentHour[0] + t.byRecentHour[1] }

// reachesToday reports whether the newest time is recent. Numbers of another kind hardly end just there.
func (t TimeProperty) reachesToday() bool {
	age := time.Since(t.Newest)
	return age > -day && age < 90*day
}

// isPlausible reports whether the property is likely to hold times, and to be read in the right way.
func (t TimeProperty) isPlausible() bool {
	if t.numbersSpellDates() || t.mayCountFrom2001() {
		return false
	}
	mostAreReadable := t.Readable > 0 && t.Readable >= 4*t.faulty()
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
		latest:   time.Now().AddDate(1, 0, 0),
	}
	return reading.after(values)
}

// after returns the property as it is once it has observed these values too.
func (t TimeProperty) after(values []any) TimeProperty {
	for _, value := range values {
		t.observe(value)
	}
	return t
}

// emptied returns a property that reads in the same way, and has observed nothing.
func (t TimeProperty) emptied() TimeProperty {
	return TimeProperty{
		Property:    t.Property,
		Format:      t.Format,
		Unit:        t.Unit,
		Earliest:    t.Earliest,
		OtherFormat: t.OtherFormat,
		reader:      t.reader,
		latest:      t.latest,
	}
}

// observe reads one value and counts it. It returns zero for one that is nil or unreadable.
func (t *TimeProperty) observe(value any) time.Time {
	if value == nil {
		return time.Time{}
	}
	at, form, ok := t.reader.Read(neo4jdb.TimeValue(value))
	if !ok {
		t.observeUnreadable(value)
		return time.Time{}
	}
	t.observeTime(at, form)
	if !isBareNumber(value, form) {
		return at
	}
	t.numbers++
	if at.After(t.latest) || at.Year() < 1900 {
		t.unlikelyNumbers++
	}
	if isEpochForm(form) && spellsDate(value) {
		t.dateLikeNumbers++
	}
	return at
}

func (t *TimeProperty) observeUnreadable(value any) {
	t.Unreadable++
	switch value.(type) {
	case string, int64, float64, bool:
		isKnown := slices.Contains(t.placeholders, value)
		if !isKnown && when.MeansNever(value) && len(t.placeholders) < maxPlaceholders {
			t.placeholders = append(t.placeholders, value)
			isKnown = true
		}
		if isKnown {
			t.unset++
		}
		if isKnown && t.unreadableValue != nil {
			return // A faulty value is the better example.
		}
	}
	t.unreadableValue = value
}

func (t *TimeProperty) observeTime(at time.Time, form string) {
	const secondsPerHour = 3600
	hoursAhead := at.Unix()/secondsPerHour - t.Newest.Unix()/secondsPerHour
	switch {
	case t.Readable == 0 || hoursAhead > 1:
		t.byRecentHour = [2]int64{1, 0}
	case hoursAhead == 1:
		t.byRecentHour = [2]int64{1, t.byRecentHour[0]}
	case hoursAhead >= -1:
		t.byRecentHour[-hoursAhead]++
	}
	if hour, minute, second := at.In(t.reader.Zone).Clock(); hour+minute+second == 0 {
		t.wholeDays++
	}
	if at.Unix() > -2*24*secondsPerHour && at.Unix() < 31*24*secondsPerHour {
		t.inJanuary1970++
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
}

func isEpochForm(form string) bool { return strings.HasPrefix(form, "epoch") }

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
