package when

import (
	"slices"
	"time"
)

// lookalikesEnd is 1991, in epoch seconds. No epoch number from then on is suspected of being a lookalike.
const lookalikesEnd int64 = 662688000

// The years 1990 to 2099, as a spreadsheet counts days. The end is exclusive.
const (
	firstSerialDay  = 32874
	endOfSerialDays = 73051
)

// isLookalike reports whether n, which unit reads as the old time t, could be a recent time in another spelling.
func (r Reader) isLookalike(n int64, unit epochUnit, t time.Time) bool {
	switch {
	case n <= 0 || t.Unix() >= lookalikesEnd:
		return false
	case unit.perSecond == billion && r.isAuto():
		return true // As nanoseconds, .NET ticks fall in 1990 and Windows file times in 1974.
	case firstSerialDay <= n && n < endOfSerialDays:
		return true
	}
	for _, coarser := range epochUnits {
		if coarser.perSecond >= unit.perSecond {
			break
		}
		if seconds := n / coarser.perSecond; defaultEarliest <= seconds && seconds < autoEnd {
			return true // It is a plausible time in the coarser unit.
		}
	}
	// Epoch seconds have nine or ten digits in nearly every year, so one such number cannot be suspected.
	if 1e8 <= n && n < 1e10 {
		return false
	}
	// In a finer unit, the digits after the milliseconds may be the date's fraction of a second.
	finerThanMilliseconds := unit.perSecond > 1e3
	return SpellsDate(n) || (finerThanMilliseconds && SpellsDate(t.UnixMilli()))
}

// digitOrders are the usual ways to pack a date into a number. Each letter stands for two digits, as in strftime.
// A 1 is the century of IBM systems, which write 2026 as 126.
var digitOrders = []string{
	"ymd", "ymdHM", "ymdHMS", "Cymd", "CymdHM", "CymdHMS", "1ymd", "1ymdHMS",
	"dmy", "dmyHM", "dmyHMS", "dmCy", "dmCyHM", "dmCyHMS",
	"mdy", "mdyHM", "mdyHMS", "mdCy", "mdCyHM", "mdCyHMS",
}

// pairLimits gives the values that the two digits of each letter may have.
var pairLimits = map[byte]struct{ lowest, highest int64 }{
	'C': {20, 20}, 'y': {20, 68}, 'm': {1, 12}, 'd': {1, 31}, 'H': {0, 23}, 'M': {0, 59}, 'S': {0, 59},
	'1': {1, 1},
}

// SpellsDate reports whether the digits of n could be a date of the years 2020 to 2068, as in 202612131612.
// Some epoch numbers do so by chance.
func SpellsDate(n int64) bool {
	return slices.ContainsFunc(digitOrders, func(order string) bool { return fitsOrder(n, order) })
}

// fitsOrder checks the digits of n against one of digitOrders, two at a time from the right.
func fitsOrder(n int64, order string) bool {
	for i := len(order) - 1; i >= 0; i-- {
		limits := pairLimits[order[i]]
		pair := n % 100
		if pair < limits.lowest || pair > limits.highest {
			return false
		}
		n /= 100
	}
	return n == 0
}
