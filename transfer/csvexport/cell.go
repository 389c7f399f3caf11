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

// listDelimiter separates labels, and the elements of lists. The importer has no way to escape it.
const listDelimiter = '\x1f'

// notImportable is returned in place of a column type for a value that the importer would not read back exactly,
// however it was written. The caller must then discard whatever was appended.
const notImportable = ""

// appendCell appends a value as a CSV field, and returns the type of its column or notImportable.
func appendCell(text []byte, value any) (_ []byte, columnType string) {
	switch value := value.(type) {
	case string:
		return appendQuoted(text, value), "string"
	case []byte:
		return appendByteArray(text, value)
	case []any:
		return appendList(text, value)
	case format.Point: // Its text holds commas.
		text = append(text, '"')
		text, columnType = appendPoint(text, value)
		return append(text, '"'), columnType
	}
	return appendScalar(text, value)
}

// appendQuoted always quotes, since only that tells the empty string from no value.
func appendQuoted(text []byte, value string) []byte {
	text = append(text, '"')
	text = appendEscaped(text, value)
	return append(text, '"')
}

// appendEscaped doubles every quote.
func appendEscaped(text []byte, value string) []byte {
	for {
		quote := strings.IndexByte(value, '"')
		if quote < 0 {
			return append(text, value...)
		}
		text = append(text, value[:quote+1]...)
		text = append(text, '"')
		value = value[quote+1:]
	}
}

func appendByteArray(text, array []byte) (_ []byte, columnType string) {
	if len(array) == 0 {
		return text, notImportable
	}
	for i, element := range array {
		if i > 0 {
			text = append(text, listDelimiter)
		}
		text = strconv.AppendInt(text, int64(int8(element)), 10) // Java's bytes are signed.
	}
	return text, "byte[]"
}

func appendList(text []byte, list []any) (_ []byte, columnType string) {
	// Both of these would be an empty field, which the importer drops.
	if len(list) == 0 || (len(list) == 1 && list[0] == "") {
		return text, notImportable
	}
	text = append(text, '"')
	var commonType string
	for i, element := range list {
		if i > 0 {
			text = append(text, listDelimiter)
		}
		var elementType string
		text, elementType = appendScalar(text, element)
		if elementType == notImportable || (i > 0 && elementType != commonType) {
			return text, notImportable
		}
		commonType = elementType
	}
	return append(text, '"'), commonType + "[]"
}

// appendScalar appends a value without surrounding quotes, so that it can be an element of a list.
func appendScalar(text []byte, value any) (_ []byte, columnType string) {
	switch value := value.(type) {
	case string:
		if strings.IndexByte(value, listDelimiter) >= 0 {
			return text, notImportable
		}
		return appendEscaped(text, value), "string"
	case int64:
		return strconv.AppendInt(text, value, 10), "long"
	case float64:
		return appendFloat(text, value), "double"
	case bool:
		return strconv.AppendBool(text, value), "boolean"
	case format.Temporal:
		return appendTemporal(text, value)
	case format.Duration:
		return appendDuration(text, value)
	case format.Point:
		return appendPoint(text, value)
	}
	return text, notImportable
}

func appendFloat(text []byte, value float64) []byte {
	switch {
	case math.IsInf(value, 1):
		return append(text, "Infinity"...)
	case math.IsInf(value, -1):
		return append(text, "-Infinity"...)
	}
	return strconv.AppendFloat(text, value, 'g', -1, 64)
}

func appendTemporal(text []byte, value format.Temporal) (_ []byte, columnType string) {
	if value.Zone != "" {
		local, certain := inZone(value.At, value.Zone)
		if !certain {
			return text, notImportable
		}
		value.At = local
	}
	if _, offsetSeconds := value.At.Zone(); offsetSeconds%60 != 0 {
		return text, notImportable
	}
	text = value.AppendISO(text)
	if value.Zone != "" {
		text = append(text, '[')
		text = append(text, value.Zone...)
		text = append(text, ']')
	}
	return text, string(value.Kind)
}

// Copies of the time zone database differ on the distant past, and on rules that are newer than the oldest Neo4j image.
// They agree within these years.
const (
	firstAgreedYear = 1980
	lastAgreedYear  = 2021
)

// inZone returns an instant with the offset of a named zone, and whether Neo4j is certain to agree on that offset. The
// importer stops at a value where it does not.
func inZone(instant time.Time, zone string) (local time.Time, certain bool) {
	if zone == "UTC" || zone == "Etc/UTC" {
		return instant, true
	}
	if !strings.Contains(zone, "/") || instant.Year() < firstAgreedYear || instant.After(time.Now()) {
		return instant, false
	}
	local = instant.In(neo4jdb.ZoneNamed(zone))
	abbreviation, offset := local.Zone()
	zoneIsKnown := abbreviation != zone // ZoneNamed gives an unknown zone its name as the abbreviation.

	// A later instant is safe if the same day of the last agreed year had the same offset.
	yearsPastAgreed := max(0, local.Year()-lastAgreedYear)
	_, agreedOffset := local.AddDate(-yearsPastAgreed, 0, 0).Zone()
	return local, zoneIsKnown && offset == agreedOffset
}

// appendDuration writes the ISO 8601 form, such as P1M2DT3.000000004S.
func appendDuration(text []byte, value format.Duration) (_ []byte, columnType string) {
	const limit = 1 << 40 // This is far below where the sums in the importer's parser overflow.
	largest := max(value.Months, value.Days, value.Seconds)
	smallest := min(value.Months, value.Days, value.Seconds)
	negativeWithFraction := value.Seconds < 0 && value.Nanos != 0
	if negativeWithFraction || largest > limit || smallest < -limit {
		return text, notImportable
	}
	text = append(text, 'P')
	text = strconv.AppendInt(text, value.Months, 10)
	text = append(text, 'M')
	text = strconv.AppendInt(text, value.Days, 10)
	text = append(text, "DT"...)
	text = strconv.AppendInt(text, value.Seconds, 10)
	if value.Nanos != 0 {
		nineDigits := strconv.FormatInt(1e9+value.Nanos, 10)[1:] // The leading 1 only forces the zeros.
		text = append(text, '.')
		text = append(text, nineDigits...)
	}
	return append(text, 'S'), "duration"
}

// appendPoint writes a map, such as {srid:7203,x:1,y:2}.
func appendPoint(text []byte, point format.Point) (_ []byte, columnType string) {
	text = append(text, "{srid:"...)
	text = strconv.AppendUint(text, uint64(point.SRID), 10)
	for i, coordinate := range point.Coordinates {
		if math.IsNaN(coordinate) || math.IsInf(coordinate, 0) {
			return text, notImportable
		}
		axis := 'x' + byte(i)
		text = append(text, ',', axis, ':')
		text = appendFloat(text, coordinate)
	}
	return append(text, '}'), "point"
}

// isImportableName reports whether the importer reads a label or a relationship type back unchanged from a field.
func isImportableName(name string) bool {
	return name != "" && strings.TrimSpace(name) == name && !strings.ContainsFunc(name, unicode.IsControl)
}

// isImportableKey reports whether the importer reads a property key back unchanged from a header, where brackets
// enclose groups and options.
func isImportableKey(key string) bool {
	return isImportableName(key) && key[0] != ':' && len(key) <= maxKeyBytes && !strings.ContainsAny(key, `(){}"`)
}
