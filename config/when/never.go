package when

import (
	"strings"
	"time"
)

// MeansNever reports whether a value is one that applications store for a time that has not come: nil, false, a
// number up to zero, text without a digit such as "" or "NULL", and the zero time of Go and .NET. It takes what
// Reader.Read takes.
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
		hasNoDigit := !strings.ContainsAny(v, "0123456789")
		return hasNoDigit || v == "0" || v == "-1" || strings.HasPrefix(v, "0001-01-01")
	case time.Time:
		return v.IsZero()
	case Local:
		return time.Time(v).IsZero()
	case Day:
		return time.Time(v).IsZero()
	}
	return false
}
