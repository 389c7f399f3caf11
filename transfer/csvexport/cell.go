package csvexport

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// listDelimiter parts labels and the elements of lists. The importer has no way to escape it.
const listDelimiter = '\x1f'

// appendCell appends a value as a field, and returns the type of its column. That is empty if the importer would not
// make exactly this value of any field.
func appendCell(b []byte, value any) (_ []byte, columnType string) {
	switch v := value.(type) {
	case string:
		return appendQuoted(b, v), "string"
	case []byte:
		if len(v) == 0 {
			return b, ""
		}
		for _, element := range v {
			b = append(strconv.AppendInt(b, int64(int8(element)), 10), listDelimiter)
		}
		return b[:len(b)-1], "byte[]"
	case []any:
		return appendList(b, v)
	case format.Point:
		b, columnType = appendElement(append(b, '"'), value)
		return append(b, '"'), columnType
	}
	return appendElement(b, value)
}

// appendQuoted always quotes, since only that tells the empty string from no value.
func appendQuoted(b []byte, text string) []byte {
	return append(appendEscaped(append(b, '"'), text), '"')
}

func appendEscaped(b []byte, text string) []byte {
	for {
		quote := strings.IndexByte(text, '"')
		if quote < 0 {
			return append(b, text...)
		}
		b, text = append(append(b, text[:quote+1]...), '"'), text[quote+1:]
	}
}

func appendList(b []byte, list []any) (_ []byte, columnType string) {
	if len(list) == 0 || (len(list) == 1 && list[0] == "") { // the importer drops both
		return b, ""
	}
	b = append(b, '"')
	for i, element := range list {
		var elementType string
		if b, elementType = appendElement(b, element); elementType == "" || (i > 0 && elementType != columnType) {
			return b, ""
		}
		b, columnType = append(b, listDelimiter), elementType
	}
	b[len(b)-1] = '"'
	return b, columnType + "[]"
}

// appendElement is appendCell for what goes between the quotes of a list.
func appendElement(b []byte, value any) (_ []byte, columnType string) {
	switch v := value.(type) {
	case string:
		if strings.IndexByte(v, listDelimiter) < 0 {
			return appendEscaped(b, v), "string"
		}
	case int64:
		return strconv.AppendInt(b, v, 10), "long"
	case float64:
		return appendFloat(b, v), "double"
	case bool:
		return strconv.AppendBool(b, v), "boolean"
	case format.Temporal:
		return appendTemporal(b, v)
	case format.Duration:
		return appendDuration(b, v)
	case format.Point:
		return appendPoint(b, v)
	}
	return b, ""
}

func appendFloat(b []byte, f float64) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(b, "Infinity"...)
	case math.IsInf(f, -1):
		return append(b, "-Infinity"...)
	}
	return strconv.AppendFloat(b, f, 'g', -1, 64)
}

func appendTemporal(b []byte, t format.Temporal) (_ []byte, columnType string) {
	if t.Zone != "" {
		var certain bool
		if t.At, certain = inZone(t.At, t.Zone); !certain {
			return b, ""
		}
	}
	if _, offset := t.At.Zone(); offset%60 != 0 {
		return b, ""
	}
	if b = t.AppendISO(b); t.Zone != "" {
		b = append(append(append(b, '['), t.Zone...), ']')
	}
	return b, string(t.Kind)
}

// inZone returns an instant with its zone's offset, if Neo4j is sure to agree on that offset: the importer stops where
// it does not. Copies of the time zone database differ on the distant past, and on rules newer than the oldest image.
func inZone(at time.Time, name string) (_ time.Time, certain bool) {
	const firstAgreedYear, lastAgreedYear = 1980, 2021
	if name == "UTC" || name == "Etc/UTC" {
		return at, true
	}
	if !strings.Contains(name, "/") || at.Year() < firstAgreedYear || at.After(time.Now()) {
		return at, false
	}
	at = at.In(neo4jdb.ZoneNamed(name))
	abbreviation, offset := at.Zone()
	_, agreed := at.AddDate(min(0, lastAgreedYear-at.Year()), 0, 0).Zone()
	return at, offset == agreed && abbreviation != name // an unknown zone is its own abbreviation
}

func appendDuration(b []byte, d format.Duration) (_ []byte, columnType string) {
	const limit = 1 << 40 // far below where the parser's sums overflow
	if (d.Seconds < 0 && d.Nanos != 0) || max(d.Months, d.Days, d.Seconds) > limit || min(d.Months, d.Days, d.Seconds) < -limit {
		return b, ""
	}
	b = append(strconv.AppendInt(append(b, 'P'), d.Months, 10), 'M')
	b = append(strconv.AppendInt(b, d.Days, 10), "DT"...)
	if b = strconv.AppendInt(b, d.Seconds, 10); d.Nanos != 0 {
		b = append(append(b, '.'), strconv.FormatInt(1e9+d.Nanos, 10)[1:]...)
	}
	return append(b, 'S'), "duration"
}

func appendPoint(b []byte, p format.Point) (_ []byte, columnType string) {
	b = strconv.AppendUint(append(b, "{srid:"...), uint64(p.SRID), 10)
	for i, coordinate := range p.Coordinates {
		if math.IsNaN(coordinate) || math.IsInf(coordinate, 0) {
			return b, ""
		}
		b = appendFloat(append(b, ',', 'x'+byte(i), ':'), coordinate)
	}
	return append(b, '}'), "point"
}

// plainLabel reports whether a label survives in a field.
func plainLabel(label string) bool {
	return label != "" && strings.TrimSpace(label) == label && !strings.ContainsFunc(label, unicode.IsControl)
}

// plainKey reports whether a key survives in a header, where brackets hold groups and options.
func plainKey(key string) bool {
	return plainLabel(key) && key[0] != ':' && len(key) <= maxKeyBytes && !strings.ContainsAny(key, `(){}"`)
}
