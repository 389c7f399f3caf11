// Package when reads time as people and databases write it: dates, ranges, ages and a node's time property.
// No result depends on the host's time zone.
package when

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Period is the span that a date or a range names, in UTC. End is exclusive; for an instant it equals Start.
type Period struct{ Start, End time.Time }

const dateExamples = "write it as 2024-03-31, 31 Mar 2024, 2024-03, 2024-Q1, 2024 or 2024-03-31 14:00"

// dateLayouts are the spellings besides ISO 8601, with the length of the period that each names.
var dateLayouts = []struct {
	layout       string
	months, days int
}{
	{"2006-1-2", 0, 1}, {"2006/1/2", 0, 1},
	{"2 Jan 2006", 0, 1}, {"2 January 2006", 0, 1}, {"2-Jan-2006", 0, 1},
	{"Jan 2, 2006", 0, 1}, {"January 2, 2006", 0, 1},
	{"2006-1", 1, 0}, {"2006/1", 1, 0}, {"Jan 2006", 1, 0}, {"January 2006", 1, 0},
	{"2006", 12, 0},
	{"2006-1-2 15:04", 0, 0}, {"2006-1-2 15:04:05", 0, 0},
	{"2006/1/2 15:04", 0, 0}, {"2006/1/2 15:04:05", 0, 0},
	{"2 Jan 2006 15:04", 0, 0}, {"2 Jan 2006 15:04:05", 0, 0},
}

var (
	quarterPattern  = regexp.MustCompile(`^(\d{4})[- ]?[Qq]([1-4])$`)
	yearLastPattern = regexp.MustCompile(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b`)
	isoDayPattern   = regexp.MustCompile(`^\d{4}[/-]\d{1,2}[/-]\d{1,2}$`)
)

// ParseDate reads a day, month, quarter, year or instant. Text without an offset is read in zone.
// A cutoff and the start of a range use Start; the end of a range uses End.
func ParseDate(text string, zone *time.Location) (Period, error) {
	text = strings.Join(strings.Fields(text), " ")
	period, ok := parsePeriod(text, zone)
	switch {
	case ok && inYears(period.Start.Unix()):
		if !inYears(period.End.Unix()) {
			period.End = time.Unix(endOfYears, -1).UTC() // the year 10000 has no RFC 3339 form
		}
		return period, nil
	case ok:
		return Period{}, fmt.Errorf("%.40q is outside the years 1 to 9999; choose a date within them", text)
	case text == "":
		return Period{}, errors.New("the date is missing; " + dateExamples)
	case yearLastPattern.MatchString(text):
		return Period{}, fmt.Errorf("%.40q is ambiguous, since day and month are ordered differently around the world; write the year first, as in 2024-03-31", text)
	case isoDayPattern.MatchString(text):
		return Period{}, fmt.Errorf("%q is not a day of the calendar; write the year, the month, then the day", text)
	}
	return Period{}, fmt.Errorf("%.40q is not a date; %s", text, dateExamples)
}

func parsePeriod(text string, zone *time.Location) (Period, bool) {
	if t, kind := parseISO(text); kind == isoZoned {
		return Period{t, t}, true
	} else if kind == isoLocal {
		return periodFrom(t, 0, 0, zone), true
	}
	if match := quarterPattern.FindStringSubmatch(text); match != nil {
		year, err := time.Parse("2006", match[1])
		return periodFrom(year.AddDate(0, 3*int(match[2][0]-'1'), 0), 3, 0, zone), err == nil
	}
	for _, form := range dateLayouts {
		if wall, err := time.Parse(form.layout, text); err == nil {
			return periodFrom(wall, form.months, form.days, zone), true
		}
	}
	return Period{}, false
}

func periodFrom(wall time.Time, months, days int, zone *time.Location) Period {
	if months == 0 && days == 0 {
		instant := AtWallClock(wall, zone)
		return Period{instant, instant}
	}
	return Period{startOfDay(wall, zone), startOfDay(wall.AddDate(0, months, days), zone)}
}

// ParseRange reads the two ends of a range. It includes all of the day, month, quarter or year that
// to names, and stops short of an instant. Every error is a *usererror.Error whose Setting is "from" or "to".
func ParseRange(from, to string, zone *time.Location) (Period, error) {
	first, err := ParseDate(from, zone)
	if err != nil {
		return Period{}, usererror.InSetting("from", err)
	}
	last, err := ParseDate(to, zone)
	if err != nil {
		return Period{}, usererror.InSetting("to", err)
	}
	if !last.End.After(first.Start) {
		err := fmt.Errorf("the range from %.40q to %.40q is empty; choose an end after its start", from, to)
		return Period{}, usererror.InSetting("to", err)
	}
	return Period{first.Start, last.End}, nil
}

// Describe words the period for people, with the last day included: "1 Jan 2020 to 31 Mar 2020".
func (p Period) Describe(zone *time.Location) string {
	first := Describe(p.Start, zone)
	if p.End.Equal(p.Start) {
		return first
	}
	if !isStartOfDay(p.End, zone) {
		return first + " until " + Describe(p.End, zone)
	}
	last := p.End.Add(-time.Nanosecond).In(orUTC(zone)).Format(dayLayout)
	if last == first {
		return first
	}
	return first + " to " + last
}

const dayLayout = "2 Jan 2006"

// Describe words an instant for people: "31 Mar 2024" at the start of a day, else "31 Mar 2024 14:00 CEST".
func Describe(t time.Time, zone *time.Location) string {
	t = t.In(orUTC(zone))
	switch {
	case isStartOfDay(t, zone):
		return t.Format(dayLayout)
	case t.Second() == 0:
		return t.Format(dayLayout + " 15:04 MST")
	}
	return t.Format(dayLayout + " 15:04:05 MST")
}
