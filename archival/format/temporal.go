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

var temporalTypes = map[TemporalKind]string{
	Date: "DATE", LocalTime: "LOCAL TIME", Time: "ZONED TIME", LocalDateTime: "LOCAL DATETIME", DateTime: "ZONED DATETIME",
}

// A Temporal is a date, a time of day, or both.
type Temporal struct {
	Kind TemporalKind
	// At is in UTC, except for a Time or DateTime with a fixed offset, which it carries. A time of day ignores its date.
	At time.Time
	// Zone names the zone of a DateTime that has one. The offset is then not stored, so that a document does not
	// depend on anyone's copy of the time zone database.
	Zone string
}

const clockLayout = "15:04:05.999999999"

// AppendISO appends At as ISO 8601 text that Cypher parses. It leaves out Zone.
func (t Temporal) AppendISO(b []byte) []byte {
	if t.Kind != LocalTime && t.Kind != Time {
		if t.At.Year() > 9999 {
			b = append(b, '+')
		}
		b = t.At.AppendFormat(b, time.DateOnly)
		if t.Kind == Date {
			return b
		}
		b = append(b, 'T')
	}
	b = t.At.AppendFormat(b, clockLayout)
	if t.Kind != Time && t.Kind != DateTime {
		return b
	}
	_, offset := t.At.Zone()
	return appendOffset(b, offset)
}

// appendOffset stands in for the time package, which misprints negative offsets of under a minute.
func appendOffset(b []byte, seconds int) []byte {
	if seconds == 0 {
		return append(b, 'Z')
	}
	sign, layout := byte('+'), "15:04"
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	if seconds%60 != 0 {
		layout = time.TimeOnly
	}
	return time.Unix(int64(seconds), 0).UTC().AppendFormat(append(b, sign), layout)
}

// parseTemporal reads what AppendISO wrote.
func parseTemporal(kind TemporalKind, text, zone string) (Temporal, error) {
	rest, year, layout := text, 0, clockLayout
	if kind != LocalTime && kind != Time {
		// The time package reads four-digit years only, so it is given a leap year in place of the real one.
		end := strings.IndexByte(text[min(1, len(text)):], '-') + 1
		var err error
		if year, err = strconv.Atoi(text[:end]); err != nil {
			return Temporal{}, fmt.Errorf("%q is not a %s", text, kind)
		}
		rest, layout = "2000"+text[end:], time.DateOnly
		if kind != Date {
			layout += "T" + clockLayout
		}
	}
	location, sound := time.UTC, true
	if kind == Time || kind == DateTime {
		rest, location, sound = cutOffset(rest)
	}
	at, err := time.Parse(layout, rest)
	if err != nil || !sound {
		return Temporal{}, fmt.Errorf("%q is not a %s", text, kind)
	}
	at = time.Date(year, at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), location)
	return Temporal{Kind: kind, At: at, Zone: zone}, nil
}

// cutOffset stands in for the time package, which reads an offset of minus one second as none.
func cutOffset(text string) (rest string, _ *time.Location, sound bool) {
	if rest, isUTC := strings.CutSuffix(text, "Z"); isUTC {
		return rest, time.UTC, true
	}
	sign := strings.LastIndexAny(text, "+-")
	length, err := time.Parse(time.TimeOnly[:min(len(text)-sign-1, len(time.TimeOnly))], text[sign+1:])
	if sign < 0 || err != nil {
		return text, nil, false
	}
	seconds := length.Hour()*3600 + length.Minute()*60 + length.Second()
	if text[sign] == '-' {
		seconds = -seconds
	}
	return text[:sign], time.FixedZone("", seconds), true
}
