package format

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// parseProperties reads what Properties.AppendJSON wrote. The strings of the result share memory with the document.
func parseProperties(object gjson.Result) (Properties, error) {
	if !object.IsObject() {
		return nil, fmt.Errorf("the properties are %.40q, not an object", object.Raw)
	}
	const (
		typicalPropertyBytes = 24
		maxPreallocated      = 64
	)
	properties := make(Properties, 0, min(len(object.Raw)/typicalPropertyBytes+1, maxPreallocated))
	sorted := true // Only a reformatted document has its keys in another order.
	var failure error
	object.ForEach(func(key, stored gjson.Result) bool {
		value, err := parseValue(stored)
		if err != nil {
			failure = fmt.Errorf("property %q: %w", key.Str, err)
			return false
		}
		if len(properties) > 0 && properties[len(properties)-1].Key >= key.Str {
			sorted = false
		}
		properties = append(properties, Property{Key: key.Str, Value: value})
		return true
	})
	if !sorted {
		properties.Sort()
	}
	return properties, failure
}

// parseValue reads what AppendValue wrote.
func parseValue(stored gjson.Result) (any, error) {
	switch {
	case stored.Type == gjson.String:
		return stored.Str, nil
	case stored.Type == gjson.Number && strings.ContainsAny(stored.Raw, ".eE"):
		return stored.Num, nil
	case stored.Type == gjson.Number:
		return strconv.ParseInt(stored.Raw, 10, 64)
	case stored.IsBool():
		return stored.Bool(), nil
	case stored.IsArray():
		return parseList(stored)
	case stored.IsObject():
		return parseTagged(stored)
	}
	return nil, fmt.Errorf("%.40q is not a value", stored.Raw)
}

func parseList(stored gjson.Result) (list []any, err error) {
	list = []any{}
	stored.ForEach(func(_, element gjson.Result) bool {
		if element.IsArray() {
			err = fmt.Errorf("%.40q is a list within a list", element.Raw)
			return false
		}
		var value any
		value, err = parseValue(element)
		list = append(list, value)
		return err == nil
	})
	return list, err
}

// parseTagged reads a value for which JSON has no type, such as {"date":"2024-03-31"}.
func parseTagged(object gjson.Result) (any, error) {
	tag, body := findTag(object)
	if kind := TemporalKind(tag); temporalTypeNames[kind] != "" {
		return parseTemporal(kind, body.Str, object.Get("zone").Str)
	}
	switch tag {
	case "float":
		return strconv.ParseFloat(body.Str, 64)
	case "bytes":
		return base64.StdEncoding.DecodeString(body.Str)
	case "duration":
		return parseDuration(body), nil
	case "point":
		return parsePoint(body, object.Get("srid").Raw)
	}
	return nil, fmt.Errorf("%.40q has no known tag", object.Raw)
}

// findTag returns the member that names an object's type. It is written first, but in a reformatted document the zone
// of a datetime or the reference system of a point may precede it.
func findTag(object gjson.Result) (tag string, body gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		tag = key.Str
		body = value
		keepLooking := tag == "zone" || tag == "srid"
		return keepLooking
	})
	return tag, body
}

func parseDuration(parts gjson.Result) Duration {
	return Duration{
		Months:  parts.Get("months").Int(),
		Days:    parts.Get("days").Int(),
		Seconds: parts.Get("seconds").Int(),
		Nanos:   parts.Get("nanos").Int(),
	}
}

func parsePoint(storedCoordinates gjson.Result, storedSRID string) (Point, error) {
	var coordinates []float64
	for _, stored := range storedCoordinates.Array() {
		coordinate := stored.Num
		if stored.IsObject() { // NaN or an infinity
			coordinate = stored.Get("float").Float()
		}
		coordinates = append(coordinates, coordinate)
	}
	srid, err := strconv.ParseUint(storedSRID, 10, 32)
	if err != nil || len(coordinates) < 2 || len(coordinates) > 3 {
		return Point{}, fmt.Errorf("%.40q in the system %.12q is not a point", storedCoordinates.Raw, storedSRID)
	}
	return Point{SRID: uint32(srid), Coordinates: coordinates}, nil
}
