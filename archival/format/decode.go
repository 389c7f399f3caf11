package format

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// parseProperties reads what Properties.AppendJSON wrote. Its strings share memory with the document.
func parseProperties(object gjson.Result) (properties Properties, err error) {
	if !object.IsObject() {
		return nil, fmt.Errorf("the properties are %.40q, not an object", object.Raw)
	}
	const typicalBytes = 24
	properties = make(Properties, 0, min(len(object.Raw)/typicalBytes+1, 64))
	sorted := true
	object.ForEach(func(key, stored gjson.Result) bool {
		var value any
		if value, err = parseValue(stored); err != nil {
			err = fmt.Errorf("property %q: %w", key.Str, err)
			return false
		}
		sorted = sorted && (len(properties) == 0 || properties[len(properties)-1].Key < key.Str)
		properties = append(properties, Property{key.Str, value})
		return true
	})
	if !sorted {
		properties.Sort()
	}
	return properties, err
}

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

func parseTagged(object gjson.Result) (any, error) {
	var tag string
	var body gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		tag, body = key.Str, value
		return tag == "zone" || tag == "srid"
	})
	switch kind := TemporalKind(tag); {
	case temporalTypes[kind] != "":
		return parseTemporal(kind, body.Str, object.Get("zone").Str)
	case tag == "float":
		return strconv.ParseFloat(body.Str, 64)
	case tag == "bytes":
		return base64.StdEncoding.DecodeString(body.Str)
	case tag == "duration":
		return Duration{body.Get("months").Int(), body.Get("days").Int(), body.Get("seconds").Int(), body.Get("nanos").Int()}, nil
	case tag == "point":
		return parsePoint(body, object.Get("srid").Raw)
	}
	return nil, fmt.Errorf("%.40q has no known tag", object.Raw)
}

func parsePoint(coordinates gjson.Result, srid string) (Point, error) {
	system, err := strconv.ParseUint(srid, 10, 32)
	point := Point{SRID: uint32(system)}
	for _, stored := range coordinates.Array() {
		coordinate := stored.Num
		if stored.IsObject() {
			coordinate = stored.Get("float").Float()
		}
		point.Coordinates = append(point.Coordinates, coordinate)
	}
	if err != nil || len(point.Coordinates) < 2 || len(point.Coordinates) > 3 {
		return Point{}, fmt.Errorf("%.40q in the system %.12q is not a point", coordinates.Raw, srid)
	}
	return point, nil
}
