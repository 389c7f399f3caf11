package format

import (
	"slices"
	"strings"
)

// A Property holds a bool, int64, float64, string, []byte, Temporal, Duration or Point, or a []any of one of these.
// Any other value cannot be stored.
type Property struct {
	Key   string
	Value any
}

// Properties are in ascending byte order of their keys.
type Properties []Property

// Sort puts the properties in their stored order.
func (p Properties) Sort() {
	slices.SortFunc(p, func(a, b Property) int { return strings.Compare(a.Key, b.Key) })
}

// Keys lists the keys, in their order.
func (p Properties) Keys() []string {
	keys := make([]string, len(p))
	for i, property := range p {
		keys[i] = property.Key
	}
	return keys
}

// Get returns the value under key, or nil.
func (p Properties) Get(key string) any {
	i, found := slices.BinarySearchFunc(p, key, func(property Property, key string) int {
		return strings.Compare(property.Key, key)
	})
	if !found {
		return nil
	}
	return p[i].Value
}

// A Duration keeps Cypher's four parts apart, because none converts to another.
type Duration struct{ Months, Days, Seconds, Nanos int64 }

// A Point has two or three coordinates in the reference system SRID.
type Point struct {
	SRID        uint32
	Coordinates []float64
}

// Inexact stands for a value that could not be read exactly, and says why. Encoding refuses it.
type Inexact string

// TypeOf names a value's type as Cypher does. A list is named by its first element, since stored lists are uniform.
func TypeOf(value any) string {
	switch v := value.(type) {
	case bool:
		return "BOOLEAN"
	case int64:
		return "INTEGER"
	case float64:
		return "FLOAT"
	case string:
		return "STRING"
	case []byte:
		return "BYTES"
	case Temporal:
		return temporalTypeNames[v.Kind]
	case Duration:
		return "DURATION"
	case Point:
		return "POINT"
	case []any:
		if len(v) == 0 {
			return "LIST<NOTHING>"
		}
		if _, isText := v[0].(string); isText {
			return "LIST<STRING>" // The constant saves an allocation for the most common list.
		}
		return "LIST<" + TypeOf(v[0]) + ">"
	}
	return "UNKNOWN"
}
