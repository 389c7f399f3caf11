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

// AppendValue appends a value's one canonical JSON form, so that equal bytes mean equal type and value.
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
		return append(base64.StdEncoding.AppendEncode(append(b, `{"bytes":"`...), v), `"}`...), nil
	case Temporal:
		return appendTemporal(b, v)
	case Duration:
		return fmt.Appendf(b, `{"duration":{"months":%d,"days":%d,"seconds":%d,"nanos":%d}}`, v.Months, v.Days, v.Seconds, v.Nanos), nil
	case Point:
		b, err := appendList(append(b, `{"point":`...), v.Coordinates, func(b []byte, f float64) ([]byte, error) { return appendFloat(b, f), nil })
		return fmt.Appendf(b, `,"srid":%d}`, v.SRID), err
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

// appendFloat always writes a point or an exponent, which is what tells a float from an integer.
func appendFloat(b []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(b, `{"float":"NaN"}`...)
	case math.IsInf(f, 1):
		return append(b, `{"float":"Infinity"}`...)
	case math.IsInf(f, -1):
		return append(b, `{"float":"-Infinity"}`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	}
	start := len(b)
	b = strconv.AppendFloat(b, f, 'f', -1, 64)
	if bytes.IndexByte(b[start:], '.') < 0 {
		b = append(b, ".0"...)
	}
	return b
}

func appendTemporal(b []byte, t Temporal) (_ []byte, err error) {
	b = append(append(append(b, `{"`...), t.Kind...), `":"`...)
	b = append(t.AppendISO(b), '"')
	if t.Zone != "" {
		b, err = appendText(append(b, `,"zone":`...), t.Zone)
	}
	return append(b, '}'), err
}

func appendList[T any](b []byte, items []T, appendItem func([]byte, T) ([]byte, error)) (_ []byte, err error) {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = appendItem(b, item); err != nil {
			return b, err
		}
	}
	return append(b, ']'), nil
}

// AppendJSON appends the properties as one JSON object. An error names the property that cannot be kept exactly.
func (p Properties) AppendJSON(b []byte) (_ []byte, err error) {
	b = append(b, '{')
	for i, property := range p {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = appendText(b, property.Key); err == nil {
			b, err = AppendValue(append(b, ':'), property.Value)
		}
		if err != nil {
			return b, fmt.Errorf("property %q: %w", property.Key, err)
		}
	}
	return append(b, '}'), nil
}

// MarshalJSON gives the stored form.
func (p Properties) MarshalJSON() ([]byte, error) { return p.AppendJSON(nil) }
