package when

import "math"

// A decimal is the number whole + billionths/1e9. The fraction is never negative.
type decimal struct{ whole, billionths int64 }

// parseDecimal reads digits with an optional minus sign and fraction, and nothing else.
func parseDecimal(text string) (decimal, bool) {
	var n decimal
	hasDigits := false
	s := scanner{rest: text}
	negative := s.skip("-")
	for s.atDigit() {
		digit := int64(s.digit())
		if n.whole > (math.MaxInt64-digit)/10 {
			return decimal{}, false
		}
		n.whole = n.whole*10 + digit
		hasDigits = true
	}
	hasFraction := s.skip(".")
	if hasFraction {
		n.billionths = s.billionths()
	}
	if negative {
		n.whole = -n.whole
		if n.billionths > 0 {
			n = decimal{whole: n.whole - 1, billionths: billion - n.billionths}
		}
	}
	return n, hasDigits && !s.failed && s.rest == ""
}
