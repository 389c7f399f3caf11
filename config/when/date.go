package when

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Period is the span that a date or a range names, in UTC. End is exclusive; for an instant it equals Start.
type Period struct{ Start, End time.Time }

const dateHint = "write it as 2024-03-31, 31 Mar 2024, 2024-03, 2024-Q1, 2024 or 2024-03-31 14:00"

// A span is the length of the period that a date names.
type span struct{ months, days int }

var (
	instantSpan = span{}
	daySpan     = span{days: 1}
	monthSpan   = span{months: 1}
	quarterSpan = span{months: 3}
	yearSpan    = span{months: 12}
)

// dateLayouts are the spellings besides ISO 8601 and quarters.
var dateLayouts = []struct {
	layout string
	span   span
}{
	{"2006-1-2", daySpan},
	{"2006/1/2", daySpan},
	{"2 Jan 2006", daySpan},
	{"2 January 2006", daySpan},
	{"2-Jan-2006", daySpan},
	{"Jan 2, 2006", daySpan},
	{"January 2, 2006", daySpan},
	{"2006-1", monthSpan},
	{"2006/1", monthSpan},
	{"Jan 2006", monthSpan},
	{"January 2006", monthSpan},
	{"2006", yearSpan},
	{"2006-1-2 15:04", instantSpan},
	{"2006-1-2 15:04:05", instantSpan},
	{"2006/1/2 15:04", instantSpan},
	{"2006/1/2 15:04:05", instantSpan},
	{"2 Jan 2006 15:04", instantSpan},
	{"2 Jan 2006 15:04:05", instantSpan},
}

var (
	quarterPattern      = regexp.MustCompile(`^(\d{4})[- ]?[Qq]([1-4])$`)
	quarterFirstPattern = regexp.MustCompile(`^([Qq][1-4])[-/ ](\d{4})$`)
	yearLastPattern     = regexp.MustCompile(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b`)
	isoDayPattern       = regexp.MustCompile(`^\d{4}[/-]\d{1,2}[/-]\d{1,2}$`)
)

// ParseDate reads a day, month, quarter, year or instant. Text without an offset is read in zone.
// A cutoff and the start of a range use Start; the end of a range uses End.
func ParseDate(text string, zone *time.Location) (Period, error) {
	text = collapseSpaces(text)
	period, ok := parsePeriod(text, zone)
	switch {
	case ok && inYears1To9999(period.Start.Unix()):
		if !inYears1To9999(period.End.Unix()) {
			period.End = time.Unix(endOfYear9999, -1).UTC() // the year 10000 has no RFC 3339 form
		}
		return period, nil
	case ok:
		cause := fmt.Sprintf("%.40q is outside the years 1 to 9999", text)
		return Period{}, usererror.New(cause, "choose a date within them")
	case text == "":
		return Period{}, usererror.New("the date is missing", dateHint)
	case yearLastPattern.MatchString(text):
		cause := fmt.Sprintf("%.40q is ambiguous, since day and month are ordered differently around the world", text)
		return Period{}, usererror.New(cause, "write the year first, as in 2024-03-31")
	case isoDayPattern.MatchString(text):
		cause := fmt.Sprintf("%q is not a day of the calendar", text)
		return Period{}, usererror.New(cause, "write the year, the month, then the day")
	}
	return Period{}, usererror.New(fmt.Sprintf("%.40q is not a date", text), dateHint)
}

func parsePeriod(text string, zone *time.Location) (Period, bool) {
	iso, kind := parseISO(text)
	if kind == isoZoned {
		return Period{Start: iso, End: iso}, true
	}
	if kind == isoLocal {
		return periodFrom(iso, instantSpan, zone), true
	}
	yearFirst := quarterFirstPattern.ReplaceAllString(text, "$2-$1")
	if match := quarterPattern.FindStringSubmatch(yearFirst); match != nil {
		year, err := time.Parse("2006", match[1])
		quartersBefore := int(match[2][0] - '1')
		start := year.AddDate(0, quartersBefore*quarterSpan.months, 0)
		return periodFrom(start, quarterSpan, zone), err == nil
	}
	for _, form := range dateLayouts {
		if wall, err := time.Parse(form.layout, text); err == nil {
			return periodFrom(wall, form.span, zone), true
		}
	}
	return Period{}, false
}

// periodFrom returns the period that begins when clocks in zone show wall.
func periodFrom(wall time.Time, length span, zone *time.Location) Period {
	if length == instantSpan {
		instant := AtWallClock(wall, zone)
		return Period{Start: instant, End: instant}
	}
	end := wall.AddDate(0, length.months, length.days)
	return Period{Start: startOfDay(wall, zone), End: startOfDay(end, zone)}
}

// collapseSpaces trims text, and puts one space for each run of white space within it.
func collapseSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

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
		cause := fmt.Sprintf("the range from %.40q to %.40q is empty", from, to)
		return Period{}, usererror.Invalid("to", cause, "choose an end after its start")
	}
	return Period{Start: first.Start, End: last.End}, nil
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
