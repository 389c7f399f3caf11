package when

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Age is a length of time as people write it, such as 90d or 18mo. The zero value means unset,
// which differs from an age of "0".
type Age struct {
	count int64
	unit  int // an index into ageUnits
}

const (
	oneDay  = 24 * time.Hour
	oneYear = 31556952 * time.Second // the Gregorian mean

	ageHint = "write a whole number and a unit, as in 90s, 45min, 36h, 90d, 6w, 18mo or 2y"
)

// ageUnits lists each unit's spellings, the usual one first. Units with months follow the calendar.
var ageUnits = [...]struct {
	names  []string
	length time.Duration
	months int
}{
	{}, // unset
	{names: []string{"s", "sec", "secs", "second", "seconds"}, length: time.Second},
	{names: []string{"min", "mins", "minute", "minutes"}, length: time.Minute},
	{names: []string{"h", "hr", "hrs", "hour", "hours"}, length: time.Hour},
	{names: []string{"d", "day", "days", ""}, length: oneDay},
	{names: []string{"w", "wk", "wks", "week", "weeks"}, length: 7 * oneDay},
	{names: []string{"mo", "mos", "month", "months"}, length: oneYear / 12, months: 1},
	{names: []string{"y", "yr", "yrs", "year", "years"}, length: oneYear, months: 12},
}

var agePattern = regexp.MustCompile(`^(\d+) ?([a-z]*)$`)

// ParseAge reads a whole number and a unit. A bare number is days.
func ParseAge(text string) (Age, error) {
	match := agePattern.FindStringSubmatch(strings.ToLower(collapseSpaces(text)))
	if match == nil {
		return Age{}, usererror.New(fmt.Sprintf("%.40q is not an age", text), ageHint)
	}
	digits := match[1]
	name := match[2]
	if name == "m" {
		hint := fmt.Sprintf("write %.20smin for minutes or %.20smo for months", digits, digits)
		return Age{}, usererror.New(fmt.Sprintf("%.40q is ambiguous", text), hint)
	}
	for index, unit := range ageUnits {
		if !slices.Contains(unit.names, name) {
			continue
		}
		count, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || count > math.MaxInt64/int64(unit.length) {
			cause := fmt.Sprintf("%.40q is too long", text)
			return Age{}, usererror.New(cause, "the longest age is 292y")
		}
		return Age{count: count, unit: index}, nil
	}
	return Age{}, usererror.New(fmt.Sprintf("%.40q has an unknown unit", text), ageHint)
}

// MustAge is ParseAge for a literal. It panics on an error.
func MustAge(text string) Age {
	age, err := ParseAge(text)
	if err != nil {
		panic(err)
	}
	return age
}

// Before returns the instant this long before t. Months and years follow the calendar in t's zone,
// and stop at the end of a shorter month. A day is 24 hours.
func (a Age) Before(t time.Time) time.Time { return a.shift(t, -1) }

// After returns the instant this long after t, counted as Before does.
func (a Age) After(t time.Time) time.Time { return a.shift(t, 1) }

func (a Age) shift(t time.Time, sign int) time.Time {
	months := ageUnits[a.unit].months * int(a.count)
	if months == 0 {
		return t.Add(time.Duration(sign) * a.Duration())
	}
	wall := WallClock(t)
	firstOfMonth := wall.AddDate(0, sign*months, 1-wall.Day())
	day := min(wall.Day(), daysIn(firstOfMonth.Year(), firstOfMonth.Month()))
	shifted := firstOfMonth.AddDate(0, 0, day-1)
	return AtWallClock(shifted, t.Location()).In(t.Location())
}

// Duration returns the length, with months and years at their mean. It is 0 when the age is unset.
func (a Age) Duration() time.Duration { return time.Duration(a.count) * ageUnits[a.unit].length }

// IsZero reports whether the age is unset. It is false for "0".
func (a Age) IsZero() bool { return a == Age{} }

// String returns the short spelling, or "" when the age is unset.
func (a Age) String() string {
	if a.IsZero() {
		return ""
	}
	return strconv.FormatInt(a.count, 10) + ageUnits[a.unit].names[0]
}

// MarshalText writes what String returns.
func (a Age) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what ParseAge does, and empty text as unset.
func (a *Age) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*a = Age{}
		return nil
	}
	*a, err = ParseAge(string(text))
	return err
}
