package neo4jdb

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A literalWriter writes values as Cypher text, for where they cannot be parameters.
type literalWriter struct {
	byteArrays int64 // how many it has had to write as lists of integers
}

func (w *literalWriter) properties(properties format.Properties) string {
	member := func(property format.Property) string { return Quote(property.Key) + ": " + w.value(property.Value) }
	return "{" + joinMapped(properties, ", ", member) + "}"
}

func (w *literalWriter) value(value any) string {
	switch v := value.(type) {
	case string:
		return textLiteral(v)
	case float64:
		return floatLiteral(v)
	case []any:
		return "[" + joinMapped(v, ", ", w.value) + "]"
	case []byte:
		w.byteArrays++
		return "[" + joinMapped(v, ", ", byteLiteral) + "]"
	case map[string]any:
		var members format.Properties
		for _, key := range slices.Sorted(maps.Keys(v)) {
			members = append(members, format.Property{Key: key, Value: v[key]})
		}
		return w.properties(members)
	case format.Temporal:
		return temporalLiteral(v)
	case format.Duration:
		const layout = "duration({months: %d, days: %d, seconds: %d, nanoseconds: %d})"
		return fmt.Sprintf(layout, v.Months, v.Days, v.Seconds, v.Nanos)
	case format.Point:
		return pointLiteral(v)
	}
	return fmt.Sprint(value) // an integer or a boolean
}

// byteLiteral writes a byte with a sign, as Neo4j shows it.
func byteLiteral(b byte) string { return strconv.Itoa(int(int8(b))) }

// textLiteral quotes a text. Cypher replaces \uXXXX before it parses, so an escaped backslash is itself written in that
// form: a "u" after it can then never begin an escape.
func textLiteral(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case r == '\\':
			escaped.WriteString(`\u005C\u005C`)
		case r == '\'':
			escaped.WriteString(`\'`)
		case unicode.IsControl(r):
			fmt.Fprintf(&escaped, `\u%04X`, r)
		default:
			escaped.WriteRune(r)
		}
	}
	return "'" + escaped.String() + "'"
}

func floatLiteral(f float64) string {
	switch {
	case math.IsNaN(f):
		return "toFloat('NaN')"
	case math.IsInf(f, 1):
		return "toFloat('Infinity')"
	case math.IsInf(f, -1):
		return "toFloat('-Infinity')"
	case f == 0 && math.Signbit(f):
		return "toFloat('-0.0')"
	}
	return strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e+", "e", 1)
}

func pointLiteral(point format.Point) string {
	text := fmt.Sprintf("point({srid: %d", point.SRID)
	for i, coordinate := range point.Coordinates {
		axis := 'x' + i // x, y, z
		text += fmt.Sprintf(", %c: %s", axis, floatLiteral(coordinate))
	}
	return text + "})"
}

func temporalLiteral(t format.Temporal) string {
	if t.Zone != "" {
		return fmt.Sprintf("datetime({datetime: datetime('%s'), timezone: %s})", t.AppendISO(nil), textLiteral(t.Zone))
	}
	_, offset := t.At.Zone()
	if offset%60 == 0 {
		return fmt.Sprintf("%s('%s')", t.Kind, t.AppendISO(nil))
	}
	// No literal has an offset with seconds. A zone's name can, and a time keeps only the offset of its zone.
	const layout = "time({time: datetime({date: date('2000-01-01'), time: localtime('%s'), timezone: '%s'})})"
	localTime := format.Temporal{Kind: format.LocalTime, At: t.At}
	timeOfDay := fmt.Sprintf(layout, localTime.AppendISO(nil), zoneNameOfOffset(offset))
	if t.Kind == format.Time {
		return timeOfDay
	}
	date := format.Temporal{Kind: format.Date, At: t.At}
	return fmt.Sprintf("datetime({date: date('%s'), time: %s})", date.AppendISO(nil), timeOfDay)
}

// zoneNameOfOffset gives a name such as UTC+00:53:28.
func zoneNameOfOffset(seconds int) string {
	sign := "+"
	if seconds < 0 {
		sign = "-"
		seconds = -seconds
	}
	return "UTC" + sign + time.Unix(int64(seconds), 0).UTC().Format(time.TimeOnly)
}
