package format

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A TemporalKind is the name of the Cypher function that makes such a value, and the value's tag in a document.
type TemporalKind string

// The kinds of Temporal.
const (
	Date          TemporalKind = "date"
	LocalTime     TemporalKind = "localtime"
	Time          TemporalKind = "time"
	LocalDateTime TemporalKind = "localdatetime"
	DateTime      TemporalKind = "datetime"
)

// temporalTypeNames holds Cypher's name for the type of each kind.
var temporalTypeNames = map[TemporalKind]string{
	Date:          "DATE",
	LocalTime:     "LOCAL TIME",
	Time:          "ZONED TIME",
	LocalDateTime: "LOCAL DATETIME",
	DateTime:      "ZONED DATETIME",
}

func (k TemporalKind) hasDate() bool { return k != LocalTime && k != Time }

func (k TemporalKind) hasOffset() bool { return k == Time || k == DateTime }

// A Temporal is a date, a time of day, or both.
type Temporal struct {
	Kind TemporalKind
	// At is in UTC, unless the value is a Time or a DateTime with a fixed offset: then At has that offset. The date of
	// a time of day is ignored.
	At time.Time
	// Zone names the zone of a DateTime that has one. The offset is then not stored, so that a document does not
	// depend on anyone's copy of the time zone database.
	Zone string
}

const timeOfDayLayout = "15:04:05.999999999"

// AppendISO appends At as ISO 8601 text that Cypher parses. It leaves out Zone.
func (t Temporal) AppendISO(b []byte) []byte {
	if t.Kind.hasDate() {
		if t.At.Year() > 9999 { // ISO 8601 requires a sign before a year of more than four digits.
			b = append(b, '+')
		}
		b = t.At.AppendFormat(b, time.DateOnly)
		if t.Kind == Date {
			return b
		}
		b = append(b, 'T')
	}
	b = t.At.AppendFormat(b, timeOfDayLayout)
	if !t.Kind.hasOffset() {
		return b
	}
	_, offset := t.At.Zone()
	return appendOffset(b, offset)
}

// appendOffset appends an offset from UTC. The time package misprints negative offsets of under a minute.
func appendOffset(b []byte, seconds int) []byte {
	if seconds == 0 {
		return append(b, 'Z')
	}
	if seconds > 0 {
		b = append(b, '+')
	} else {
		b = append(b, '-')
		seconds = -seconds
	}
	layout := "15:04"
	if seconds%60 != 0 {
		layout = time.TimeOnly
	}
	return time.Unix(int64(seconds), 0).UTC().AppendFormat(b, layout)
}

// parseTemporal reads what AppendISO wrote.
func parseTemporal(kind TemporalKind, text, zone string) (Temporal, error) {
	at, ok := parseISO(kind, text)
	if !ok {
		return Temporal{}, fmt.Errorf("%q is not a %s", text, kind)
	}
	return Temporal{Kind: kind, At: at, Zone: zone}, nil
}

// parseISO reads the year and the offset itself, and leaves the rest to the time package.
func parseISO(kind TemporalKind, text string) (at time.Time, ok bool) {
	year := 0
	if kind.hasDate() {
		year, text, ok = cutYear(text)
		if !ok {
			return time.Time{}, false
		}
		// The time package reads four-digit years only, so it is given a leap year in place of the real one.
		text = "2000" + text
	}
	location := time.UTC
	if kind.hasOffset() {
		text, location, ok = cutOffset(text)
		if !ok {
			return time.Time{}, false
		}
	}
	at, err := time.Parse(kind.layout(), text)
	if err != nil {
		return time.Time{}, false
	}
	return time.Date(year, at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), location), true
}

// layout is the layout of the time package for this kind, without the offset.
func (k TemporalKind) layout() string {
	switch {
	case k == Date:
		return time.DateOnly
	case k.hasDate():
		return time.DateOnly + "T" + timeOfDayLayout
	}
	return timeOfDayLayout
}

// cutYear cuts a year of any length off the start of a date. The rest begins with the dash before the month.
func cutYear(text string) (year int, rest string, ok bool) {
	if text == "" {
		return 0, "", false
	}
	dash := strings.IndexByte(text[1:], '-') + 1 // The first byte may be the year's sign.
	year, err := strconv.Atoi(text[:dash])
	return year, text[dash:], err == nil
}

// cutOffset cuts the offset off the end of a time. The time package would read an offset of minus one second as none.
func cutOffset(text string) (rest string, location *time.Location, ok bool) {
	if rest, isUTC := strings.CutSuffix(text, "Z"); isUTC {
		return rest, time.UTC, true
	}
	sign := strings.LastIndexAny(text, "+-")
	if sign < 0 {
		return "", nil, false
	}
	digits := text[sign+1:]
	layout := time.TimeOnly[:min(len(digits), len(time.TimeOnly))] // with seconds or without
	offset, err := time.Parse(layout, digits)
	if err != nil {
		return "", nil, false
	}
	seconds := offset.Hour()*3600 + offset.Minute()*60 + offset.Second()
	if text[sign] == '-' {
		seconds = -seconds
	}
	return text[:sign], time.FixedZone("", seconds), true
}
