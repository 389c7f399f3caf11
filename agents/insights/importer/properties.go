package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

// parseProperties reads a flat document. It leaves out the old archiver's flag, and nulls, which stand for no value.
func parseProperties(source string) (format.Properties, error) {
	// The values point into the text, and a relationship may be kept long after the page that it came in.
	document := gjson.Parse(strings.Clone(source))
	var properties format.Properties
	var failure error
	document.ForEach(func(key, stored gjson.Result) bool {
		if stored.Type == gjson.Null || key.Str == format.CopiedFlag {
			return true
		}
		value, err := parseValue(stored)
		if err != nil {
			failure = fmt.Errorf("its property %.60q: %w", key.Str, err)
			return false
		}
		properties = append(properties, format.Property{Key: key.Str, Value: value})
		return true
	})
	if failure != nil {
		return nil, failure
	}
	properties.Sort()
	return properties, nil
}

// parseValue reads a scalar, or a list of scalars of one type.
func parseValue(stored gjson.Result) (any, error) {
	if !stored.IsArray() {
		return parseScalar(stored)
	}
	list := []any{}
	for _, element := range stored.Array() {
		value, err := parseScalar(element)
		if err != nil {
			return nil, err
		}
		if len(list) > 0 && format.TypeOf(value) != format.TypeOf(list[0]) {
			return nil, fmt.Errorf("%.60s mixes types, which Neo4j cannot hold", stored.Raw)
		}
		list = append(list, value)
	}
	return list, nil
}

func parseScalar(stored gjson.Result) (value any, err error) {
	switch {
	case stored.Type == gjson.String:
		return stored.Str, nil
	case stored.IsBool():
		return stored.Bool(), nil
	case stored.Type == gjson.Number && strings.ContainsAny(stored.Raw, ".eE"):
		value, err = strconv.ParseFloat(stored.Raw, 64)
	default:
		value, err = strconv.ParseInt(stored.Raw, 10, 64) // which also refuses an object, a list and null
	}
	if err != nil {
		return nil, fmt.Errorf("%.60s is no value that Neo4j can hold", stored.Raw)
	}
	return value, nil
}

// takeProperty removes a property, and returns its value or nil.
func takeProperty(properties *format.Properties, key string) any {
	value := properties.Get(key)
	*properties = slices.DeleteFunc(*properties, func(property format.Property) bool { return property.Key == key })
	return value
}
