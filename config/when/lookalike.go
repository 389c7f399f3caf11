package when

import (
	"slices"
	"time"
)

// lookalikesEnd is 1991, in epoch seconds. From then on, an epoch number is taken at its word.
const lookalikesEnd int64 = 662688000

// The years 1990 to 2099, as a spreadsheet counts days. The end is exclusive.
const firstSerialDay, endOfSerialDays = 32874, 73051

// isLookalike reports whether n, which unit reads as the old time t, could be a recent time in another spelling.
func (r Reader) isLookalike(n int64, unit epochUnit, t time.Time) bool {
	seconds := t.Unix()
	switch {
	case n <= 0 || seconds >= lookalikesEnd:
		return false
	case unit.perSecond == billion && r.isAuto():
		return true // As nanoseconds, .NET ticks fall in 1990 and Windows file times in 1974.
	case firstSerialDay <= n && n < endOfSerialDays:
		return true
	}
	for _, coarser := range epochUnits {
		if s := n / coarser.perSecond; coarser.perSecond < unit.perSecond && defaultEarliest <= s && s < autoEnd {
			return true
		}
	}
	// Epoch seconds have nine or ten digits in nearly every year, so one such number cannot be suspected.
	if 1e8 <= n && n < 1e10 {
		return false
	}
	// In a finer unit, the digits after the milliseconds may be the date's fraction of a second.
	return SpellsDate(n) || unit.perSecond > 1e3 && SpellsDate(t.UnixMilli())
}

// digitOrders are the usual ways to pack a date into a number. Each letter stands for two digits, as in strftime.
// A 1 is the century of IBM systems, which write 2026 as 126.
var digitOrders = []string{
	"ymd", "ymdHM", "ymdHMS", "Cymd", "CymdHM", "CymdHMS", "1ymd", "1ymdHMS",
	"dmy", "dmyHM", "dmyHMS", "dmCy", "dmCyHM", "dmCyHMS",
	"mdy", "mdyHM", "mdyHMS", "mdCy", "mdCyHM", "mdCyHMS",
}

var pairLimits = map[byte]struct{ lowest, highest int64 }{
	'C': {20, 20}, 'y': {20, 68}, 'm': {1, 12}, 'd': {1, 31}, 'H': {0, 23}, 'M': {0, 59}, 'S': {0, 59},
	'1': {1, 1},
}

// SpellsDate reports whether the digits of n could be a date of the years 2020 to 2068, as in 202612131612.
// Some epoch numbers do so by chance.
func SpellsDate(n int64) bool {
	return slices.ContainsFunc(digitOrders, func(order string) bool {
		rest := n
		for i := len(order) - 1; i >= 0; i-- {
			limits, pair := pairLimits[order[i]], rest%100
			if pair < limits.lowest || pair > limits.highest {
				return false
			}
			rest /= 100
		}
		return rest == 0
	})
}
