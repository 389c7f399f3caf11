package format

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

var errNotUTF8 = errors.New("the text is not valid UTF-8")

// MarshalJSON gives the stored form.
func (p Properties) MarshalJSON() ([]byte, error) { return p.AppendJSON(nil) }

// AppendJSON appends the properties as one JSON object. An error names the property that cannot be kept exactly.
func (p Properties) AppendJSON(b []byte) ([]byte, error) {
	b = append(b, '{')
	for i, property := range p {
		if i > 0 {
			b = append(b, ',')
		}
		var err error
		if b, err = appendProperty(b, property); err != nil {
			return b, fmt.Errorf("property %q: %w", property.Key, err)
		}
	}
	return append(b, '}'), nil
}

func appendProperty(b []byte, property Property) ([]byte, error) {
	b, err := appendText(b, property.Key)
	if err != nil {
		return b, err
	}
	b = append(b, ':')
	return AppendValue(b, property.Value)
}

// AppendValue appends a value's one canonical JSON form, so that equal bytes mean equal type and value. A value for
// which JSON has no type becomes an object whose first key, the tag, names the type.
func AppendValue(b []byte, value any) ([]byte, error) {
	switch v := value.(type) {
	case string:
		return appendText(b, v)
	case int64:
		return strconv.AppendInt(b, v, 10), nil
	case float64:
		return appendFloat(b, v), nil
	case bool:
		return strconv.AppendBool(b, v), nil
	case []any:
		return appendList(b, v, AppendValue)
	case []byte:
		return appendBytes(b, v), nil
	case Temporal:
		return appendTemporal(b, v)
	case Duration:
		return appendDuration(b, v), nil
	case Point:
		return appendPoint(b, v), nil
	case Inexact:
		return b, errors.New(string(v))
	}
	return b, fmt.Errorf("values of type %T cannot be stored", value)
}

func appendText(b []byte, text string) ([]byte, error) {
	b, err := jsontext.AppendQuote(b, text)
	if err != nil {
		return b, errNotUTF8
	}
	return b, nil
}

// appendFloat always writes a decimal point or an exponent, which is what tells a float from an integer.
func appendFloat(b []byte, f float64) []byte {
	magnitude := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(b, `{"float":"NaN"}`...)
	case math.IsInf(f, 1):
		return append(b, `{"float":"Infinity"}`...)
	case math.IsInf(f, -1):
		return append(b, `{"float":"-Infinity"}`...)
	case magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e21):
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	}
	start := len(b)
	b = strconv.AppendFloat(b, f, 'f', -1, 64)
	if bytes.IndexByte(b[start:], '.') < 0 {
		b = append(b, ".0"...)
	}
	return b
}

func appendList[T any](b []byte, items []T, appendItem func([]byte, T) ([]byte, error)) ([]byte, error) {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		var err error
		if b, err = appendItem(b, item); err != nil {
			return b, err
		}
	}
	return append(b, ']'), nil
}

func appendBytes(b, value []byte) []byte {
	b = append(b, `{"bytes":"`...)
	b = base64.StdEncoding.AppendEncode(b, value)
	return append(b, `"}`...)
}

// appendTemporal writes, for example, {"datetime":"2024-03-31T01:00:00Z","zone":"Europe/Berlin"}.
func appendTemporal(b []byte, t Temporal) ([]byte, error) {
	b = append(b, `{"`...)
	b = append(b, t.Kind...)
	b = append(b, `":"`...)
	b = t.AppendISO(b)
	b = append(b, '"')
	var err error
	if t.Zone != "" {
		b = append(b, `,"zone":`...)
		b, err = appendText(b, t.Zone)
	}
	return append(b, '}'), err
}

func appendDuration(b []byte, d Duration) []byte {
	const layout = `{"duration":{"months":%d,"days":%d,"seconds":%d,"nanos":%d}}`
	return fmt.Appendf(b, layout, d.Months, d.Days, d.Seconds, d.Nanos)
}

func appendPoint(b []byte, point Point) []byte {
	b = append(b, `{"point":[`...)
	for i, coordinate := range point.Coordinates {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendFloat(b, coordinate)
	}
	return fmt.Appendf(b, `],"srid":%d}`, point.SRID)
}
