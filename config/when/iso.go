package when

import (
	"strings"
	"time"
)

// An isoKind says how much of a time an ISO 8601 text gives.
type isoKind int

const (
	notISO   isoKind = iota
	isoDay           // a date alone
	isoLocal         // a wall clock, as fields in UTC
	isoZoned         // an instant
)

// parseISO reads an ISO 8601 calendar date or date and time. It stands in for time.Parse, which would
// need a dozen layouts and allocates an error for each one that does not fit.
func parseISO(text string) (time.Time, isoKind) {
	s := scanner{rest: text}
	year := s.number(4, 0, 9999)
	hasDashes := s.skip("-")
	month := time.Month(s.number(2, 1, 12))
	secondDash := s.skip("-")
	if secondDash != hasDashes {
		return time.Time{}, notISO
	}
	day := s.number(2, 1, 31)
	if s.failed || (day > 28 && day > daysIn(year, month)) {
		return time.Time{}, notISO
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if s.rest == "" && hasDashes {
		return date, isoDay
	}
	hasTime := s.skip("T") || s.skip(" ") || s.skip("t")
	if !hasTime {
		return time.Time{}, notISO
	}
	t := date.Add(s.timeOfDay())
	kind := isoLocal
	if s.rest != "" {
		t = t.Add(-s.offset())
		kind = isoZoned
	}
	if s.failed || s.rest != "" {
		return time.Time{}, notISO
	}
	return t, kind
}

// timeOfDay reads hours, then optional minutes, seconds and a fraction, with or without colons.
func (s *scanner) timeOfDay() time.Duration {
	d := time.Duration(s.number(2, 0, 23)) * time.Hour
	for _, unit := range [...]time.Duration{time.Minute, time.Second} {
		hasColon := s.skip(":")
		if !hasColon && !s.atDigit() {
			return d
		}
		d += time.Duration(s.number(2, 0, 59)) * unit
	}
	hasFraction := s.skip(".") || s.skip(",")
	if hasFraction {
		d += time.Duration(s.billionths())
	}
	return d
}

// offset reads the distance from UTC. Neo4j appends the zone's name in brackets, which adds nothing to it.
func (s *scanner) offset() (d time.Duration) {
	s.skip(" ")
	switch {
	case s.skip("Z"), s.skip("z"), s.skip("UTC"), s.skip("GMT"):
	case s.skip("+"):
		d = s.timeOfDay()
	case s.skip("-"):
		d = -s.timeOfDay()
	default:
		s.failed = true
	}
	if strings.HasPrefix(s.rest, "[") && strings.HasSuffix(s.rest, "]") {
		s.rest = ""
	}
	return d
}
