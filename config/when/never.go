package when

import (
	"slices"
	"strings"
	"time"
)

var neverTexts = []string{"", "-", "0", "-1", "null", "nil", "none", "n/a", "na", "nan", "never", "undefined"}

// MeansNever reports whether a value is one that applications store for a time that has not come: nil, false, a
// number up to zero, a text such as "" or "NULL", and the zero dates of Go, .NET and MySQL. It takes what Reader.Read
// takes.
func MeansNever(value any) bool {
	switch v := value.(type) {
	case nil:
		return true
	case bool:
		return !v
	case int64:
		return v <= 0
	case float64:
		return v <= 0
	case string:
		isZeroDate := strings.HasPrefix(v, "0001-01-01") || strings.HasPrefix(v, "0000-00-00")
		return isZeroDate || slices.Contains(neverTexts, strings.ToLower(strings.TrimSpace(v)))
	case time.Time:
		return isFirstDay(v)
	case Local:
		return isFirstDay(time.Time(v))
	case Day:
		return isFirstDay(time.Time(v))
	}
	return false
}

// isFirstDay allows for any zone around the start of the year 1.
func isFirstDay(t time.Time) bool { return t.Sub(time.Time{}).Abs() < 24*time.Hour }
