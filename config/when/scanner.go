package when

import "strings"

// A scanner consumes text from the left, and remembers whether anything failed to fit.
type scanner struct {
	rest   string
	failed bool
}

// skip consumes a literal if it comes next, and reports whether it did.
func (s *scanner) skip(literal string) bool {
	if !strings.HasPrefix(s.rest, literal) {
		return false
	}
	s.rest = s.rest[len(literal):]
	return true
}

func (s *scanner) atDigit() bool { return s.rest != "" && '0' <= s.rest[0] && s.rest[0] <= '9' }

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
	if n < lowest || n > highest {
		s.failed = true
	}
	return n
}

// billionths reads the digits after a decimal mark, and drops those past the ninth.
func (s *scanner) billionths() int64 {
	if !s.atDigit() {
		s.failed = true
	}
	var n int64
	for weight := int64(1e8); s.atDigit(); weight /= 10 {
		n += weight * int64(s.digit())
	}
	return n
}
