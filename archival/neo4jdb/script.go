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

// SizeQuery returns one text, such as "2 nodes, 1 relationships". It may stand between double quotes in a shell script.
const SizeQuery = "CALL { MATCH (n) RETURN count(n) AS nodes } CALL { MATCH ()-[r]->() RETURN count(r) AS links } RETURN nodes + ' nodes, ' + links + ' relationships' AS size"

// PatchScript returns statements for cypher-shell that do what AddToNodes and CreateRelationships do. Cypher has no
// way to write a byte array, so each becomes a list of integers, and is counted.
func PatchScript(additions []Addition, connections []Connection) (script string, byteArrays int64) {
	var text strings.Builder
	var spell speller
	clauses, rows := groupRows(len(additions)+len(connections), func(i int) (string, string) {
		if i < len(additions) {
			a := additions[i]
			return additionClause(a.Labels), fmt.Sprintf("[%d, %s, %d]", i, spell.properties(a.Properties), a.ID)
		}
		c := connections[i-len(additions)]
		return connectClause(c.Type), fmt.Sprintf("[%d, %s, %d, %d]", i, spell.properties(c.Properties), c.Start, c.End)
	})
	for _, clause := range clauses {
		fmt.Fprintf(&text, "UNWIND [\n  %s\n] AS row %s;\n", strings.Join(rows[clause], ",\n  "), clause)
	}
	return text.String(), spell.byteArrays
}

// A speller writes values as Cypher.
type speller struct{ byteArrays int64 }

func (s *speller) properties(properties format.Properties) string {
	members := make([]string, len(properties))
	for i, property := range properties {
		members[i] = Quote(property.Key) + ": " + s.value(property.Value)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (s *speller) value(value any) string {
	switch v := value.(type) {
	case string:
		return spellText(v)
	case float64:
		return spellFloat(v)
	case []any:
		return spellList(v, s.value)
	case []byte:
		s.byteArrays++
		return spellList(v, func(b byte) string { return strconv.Itoa(int(int8(b))) })
	case map[string]any:
		var members format.Properties
		for _, key := range slices.Sorted(maps.Keys(v)) {
			members = append(members, format.Property{Key: key, Value: v[key]})
		}
		return s.properties(members)
	case format.Temporal:
		return spellTemporal(v)
	case format.Duration:
		return fmt.Sprintf("duration({months: %d, days: %d, seconds: %d, nanoseconds: %d})", v.Months, v.Days, v.Seconds, v.Nanos)
	case format.Point:
		text := fmt.Sprintf("point({srid: %d", v.SRID)
		for i, coordinate := range v.Coordinates {
			text += fmt.Sprintf(", %c: %s", 'x'+i, spellFloat(coordinate))
		}
		return text + "})"
	}
	return fmt.Sprint(value)
}

func spellList[T any](items []T, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return "[" + strings.Join(spelled, ", ") + "]"
}

// spellText writes a backslash as the \u form of two, so that a "u" after it can never begin an escape.
func spellText(text string) string {
	var spelled strings.Builder
	for _, r := range text {
		switch {
		case r == '\\':
			spelled.WriteString(`\u005C\u005C`)
		case r == '\'':
			spelled.WriteString(`\'`)
		case unicode.IsControl(r):
			fmt.Fprintf(&spelled, `\u%04X`, r)
		default:
			spelled.WriteRune(r)
		}
	}
	return "'" + spelled.String() + "'"
}

func spellFloat(f float64) string {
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

func spellTemporal(t format.Temporal) string {
	if t.Zone != "" {
		return fmt.Sprintf("datetime({datetime: datetime('%s'), timezone: %s})", t.AppendISO(nil), spellText(t.Zone))
	}
	_, offset := t.At.Zone()
	if offset%60 == 0 {
		return fmt.Sprintf("%s('%s')", t.Kind, t.AppendISO(nil))
	}
	// No literal has an offset with seconds. A zone's name can, and a time keeps only the offset of its zone.
	sign := "+"
	if offset < 0 {
		sign, offset = "-", -offset
	}
	zone := "UTC" + sign + time.Unix(int64(offset), 0).UTC().Format(time.TimeOnly)
	clock := fmt.Sprintf("time({time: datetime({date: date('2000-01-01'), time: localtime('%s'), timezone: '%s'})})",
		format.Temporal{Kind: format.LocalTime, At: t.At}.AppendISO(nil), zone)
	if t.Kind == format.Time {
		return clock
	}
	return fmt.Sprintf("datetime({date: date('%s'), time: %s})", format.Temporal{Kind: format.Date, At: t.At}.AppendISO(nil), clock)
}
