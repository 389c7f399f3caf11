package when

import "time"

// Local is a local datetime: a wall clock without a zone, with its fields in UTC.
type Local time.Time

// Day is a date, with its fields in UTC.
type Day time.Time

// The forms in which a time is stored, worded for people.
const (
	FormDatetime         = "datetime"
	FormLocalDatetime    = "local datetime"
	FormDate             = "date"
	FormISO              = "ISO 8601 text"
	FormFormatted        = "formatted text"
	FormFormattedNumber  = "formatted number"
	FormSeconds          = "epoch seconds"
	FormMilliseconds     = "epoch milliseconds"
	FormMicroseconds     = "epoch microseconds"
	FormNanoseconds      = "epoch nanoseconds"
	FormSecondsText      = FormSeconds + asText
	FormMillisecondsText = FormMilliseconds + asText
	FormMicrosecondsText = FormMicroseconds + asText
	FormNanosecondsText  = FormNanoseconds + asText

	asText = " as text"
)

// FirstYear is the first year in which a stored time is readable. A lower one is far likelier to be a recent
// year that lost its century, here or in the application that stored it.
const FirstYear = 1000

// Reader turns the value of a time property into an instant. Its zero value has the default settings.
type Reader struct {
	Unit     string         // of numbers: s, ms, us, ns, or auto (also when empty)
	Earliest time.Time      // an earlier epoch number or two-digit year is unreadable; 1990 when zero
	Format   string         // strftime; tried first on text and numbers
	Zone     *time.Location // for values without an offset; UTC when nil
	// LastDay reads a month or a year, under a Format without the day, as its last day and not as its first.
	LastDay bool
}

// Read returns the instant, in UTC, and the form in which it was stored. The value is an int64, float64,
// string, time.Time, Local or Day; anything else is unreadable, as is a time outside the years 1000 to 9999.
// So is a value that reads as an old time and could be a recent one in another spelling.
// Without a Format, Read does not allocate.
func (r Reader) Read(value any) (t time.Time, form string, ok bool) {
	switch v := value.(type) {
	case int64:
		t, form = r.readInteger(v)
	case float64:
		t, form = r.readFloat(v)
	case string:
		t, form = r.readText(v)
	case time.Time:
		t = v
		form = FormDatetime
	case Local:
		t = AtWallClock(WallClock(time.Time(v)), r.Zone)
		form = FormLocalDatetime
	case Day:
		t = startOfDay(time.Time(v), r.Zone)
		form = FormDate
	}
	if form == "" || t.Unix() < startOfFirstYear || t.Unix() >= endOfYear9999 {
		return time.Time{}, "", false
	}
	return t.UTC(), form, true
}

// LacksZone reports whether a value that Read has read in this form is a wall clock, and so was placed in r.Zone.
func (r Reader) LacksZone(value any, form string) bool {
	switch form {
	case FormDate, FormLocalDatetime:
		return true
	case FormISO:
		text, _ := value.(string)
		_, kind := parseISO(text)
		return kind != isoZoned
	case FormFormatted, FormFormattedNumber:
		return !uses(expandShorthands(r.Format), zoneDirectives+epochDirective)
	}
	return false
}

// readText, like the other readers of one type, returns an empty form for what is unreadable.
func (r Reader) readText(text string) (time.Time, string) {
	if r.Format != "" {
		if t, ok := r.readFormatted(text); ok {
			return t, FormFormatted
		}
	}
	if n, ok := parseDecimal(text); ok {
		t, unit := r.readEpoch(n)
		return t, unit.textForm
	}
	t, kind := parseISO(text)
	switch kind {
	case isoDay:
		return startOfDay(t, r.Zone), FormISO
	case isoLocal:
		return AtWallClock(t, r.Zone), FormISO
	case isoZoned:
		return t, FormISO
	default:
		return time.Time{}, ""
	}
}
