package when

import (
	"strings"
	"time"
)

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
	extended := s.skip("-")
	month := time.Month(s.number(2, 1, 12))
	if s.skip("-") != extended {
		return time.Time{}, notISO
	}
	day := s.number(2, 1, 31)
	if s.failed || day > 28 && day > daysIn(year, month) {
		return time.Time{}, notISO
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if s.rest == "" && extended {
		return date, isoDay
	}
	if !s.skip("T") && !s.skip(" ") && !s.skip("t") {
		return time.Time{}, notISO
	}
	t, kind := date.Add(s.clock()), isoLocal
	if s.rest != "" {
		t, kind = t.Add(-s.offset()), isoZoned
	}
	if s.failed || s.rest != "" {
		return time.Time{}, notISO
	}
	return t, kind
}

// scanner consumes text from the left, and remembers whether anything failed to fit.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) skip(literal string) bool {
	if !strings.HasPrefix(s.rest, literal) {
		return false
	}
	s.rest = s.rest[len(literal):]
	return true
}

func (s *scanner) atDigit() bool { return s.rest != "" && s.rest[0]-'0' <= 9 }

// digit consumes the digit that atDigit found.
func (s *scanner) digit() int {
	digit := int(s.rest[0] - '0')
	s.rest = s.rest[1:]
	return digit
}

// number reads exactly width digits.
func (s *scanner) number(width, lowest, highest int) int {
	n := 0
	for range width {
		if !s.atDigit() {
			s.failed = true
			return lowest
		}
		n = n*10 + s.digit()
	}
	s.failed = s.failed || n < lowest || n > highest
	return n
}

// billionths reads the digits after a decimal mark, and drops those past the ninth.
func (s *scanner) billionths() int64 {
	s.failed = s.failed || !s.atDigit()
	var n int64
	for weight := int64(1e8); s.atDigit(); weight /= 10 {
		n += weight * int64(s.digit())
	}
	return n
}

// clock reads hours, then optional minutes, seconds and a fraction, with or without colons.
func (s *scanner) clock() time.Duration {
	d := time.Duration(s.number(2, 0, 23)) * time.Hour
	for _, unit := range [...]time.Duration{time.Minute, time.Second} {
		if !s.skip(":") && !s.atDigit() {
			return d
		}
		d += time.Duration(s.number(2, 0, 59)) * unit
	}
	if s.skip(".") || s.skip(",") {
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
		d = s.clock()
	case s.skip("-"):
		d = -s.clock()
	default:
		s.failed = true
	}
	if strings.HasPrefix(s.rest, "[") && strings.HasSuffix(s.rest, "]") {
		s.rest = ""
	}
	return d
}
