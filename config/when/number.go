package when

import (
	"math"
	"strconv"
	"time"
)

// UnitAuto reads each number in the unit that puts it between Reader.Earliest and the year 2100.
const UnitAuto = "auto"

const (
	defaultEarliest int64 = 631152000  // 1990, in epoch seconds
	autoEnd         int64 = 4102444800 // 2100
	billion         int64 = 1e9
)

type epochUnit struct {
	name           string
	perSecond      int64
	form, textForm string
}

// epochUnits runs from coarse to fine, the order in which auto tries them.
var epochUnits = [...]epochUnit{
	{"s", 1, FormSeconds, FormSecondsText},
	{"ms", 1e3, FormMilliseconds, FormMillisecondsText},
	{"us", 1e6, FormMicroseconds, FormMicrosecondsText},
	{"ns", 1e9, FormNanoseconds, FormNanosecondsText},
}

// Units lists what Reader.Unit may be.
func Units() []string {
	names := []string{UnitAuto}
	for _, unit := range epochUnits {
		names = append(names, unit.name)
	}
	return names
}

// decimal is the number whole + billionths/1e9. The fraction is never negative.
type decimal struct{ whole, billionths int64 }

// parseDecimal reads digits with an optional minus sign and fraction, and nothing else.
func parseDecimal(text string) (n decimal, ok bool) {
	s := scanner{rest: text}
	negative := s.skip("-")
	for s.atDigit() {
		digit := int64(s.digit())
		if n.whole > (math.MaxInt64-digit)/10 {
			return decimal{}, false
		}
		n.whole, ok = n.whole*10+digit, true
	}
	if s.skip(".") {
		n.billionths = s.billionths()
	}
	if negative {
		n.whole = -n.whole
		if n.billionths > 0 {
			n = decimal{n.whole - 1, billion - n.billionths}
		}
	}
	return n, ok && !s.failed && s.rest == ""
}

func (r Reader) readInteger(n int64) (time.Time, string) {
	if r.Format != "" {
		if t, ok := r.readFormatted(strconv.FormatInt(n, 10)); ok {
			return t, FormFormattedNumber
		}
	}
	t, unit := r.readEpoch(decimal{whole: n})
	return t, unit.form
}

func (r Reader) readFloat(f float64) (time.Time, string) {
	if math.IsNaN(f) || f < math.MinInt64 || f >= math.MaxInt64 {
		return time.Time{}, ""
	}
	if f == math.Trunc(f) {
		return r.readInteger(int64(f))
	}
	if r.Format != "" {
		text := strconv.FormatFloat(f, 'f', -1, 64)
		if t, ok := r.readFormatted(text); ok {
			// A float drops its last zero, so under %Y.%m the number 2026.1 may be October.
			if other, fits := r.readFormatted(text + "0"); fits && !other.Equal(t) {
				return time.Time{}, ""
			}
			return t, FormFormattedNumber
		}
	}
	// The shortest decimal is what the writer meant: arithmetic would turn .123 into .122999906.
	var buffer [32]byte
	n, _ := parseDecimal(string(strconv.AppendFloat(buffer[:0], f, 'f', -1, 64)))
	t, unit := r.readEpoch(n)
	return t, unit.form
}

// readEpoch returns the zero unit when none gives n an acceptable time, or when n may be no epoch number.
func (r Reader) readEpoch(n decimal) (time.Time, epochUnit) {
	if r.Format != "" && r.meantForFormat(n.whole) {
		return time.Time{}, epochUnit{}
	}
	units, earliest, end := r.epochWindow()
	for _, unit := range units {
		seconds, rest := n.whole/unit.perSecond, n.whole%unit.perSecond
		if rest < 0 {
			seconds, rest = seconds-1, rest+unit.perSecond
		}
		if seconds < startOfYears || seconds >= end {
			continue
		}
		if t := time.Unix(seconds, (rest*billion+n.billionths)/unit.perSecond); !t.Before(earliest) {
			if r.isLookalike(n.whole, unit, t) {
				break
			}
			return t, unit
		}
	}
	return time.Time{}, epochUnit{}
}

func (r Reader) isAuto() bool { return r.Unit == "" || r.Unit == UnitAuto }

func (r Reader) earliest() time.Time {
	if r.Earliest.Unix() <= startOfYears {
		return time.Unix(defaultEarliest, 0)
	}
	return r.Earliest
}

// epochWindow returns the units to try, and the times that a number may have: from earliest until end.
func (r Reader) epochWindow() (units []epochUnit, earliest time.Time, end int64) {
	earliest = r.earliest()
	if r.isAuto() {
		return epochUnits[:], earliest, autoEnd
	}
	for i := range epochUnits {
		if epochUnits[i].name == r.Unit {
			units = epochUnits[i : i+1]
		}
	}
	return units, earliest, endOfYears
}

// NumbersFrom returns ascending, half-open ranges [lo, hi) of numbers, integer or float, that Read is certain
// to accept and to read as at or after cutoff. A server may drop them unseen. With a Format there are none.
func (r Reader) NumbersFrom(cutoff time.Time) [][2]int64 {
	if r.Format != "" {
		return nil
	}
	units, from, end := r.epochWindow()
	if cutoff.After(from) {
		from = cutoff
	}
	if from.Unix() < lookalikesEnd {
		from = time.Unix(lookalikesEnd, 0)
	}
	var ranges [][2]int64
	taken := int64(math.MinInt64) // below this, a coarser unit may claim the number
	for _, unit := range units {
		lo, hi := max(unit.ceiling(from), taken), unit.ceiling(time.Unix(end, 0))
		if lo < hi {
			ranges = append(ranges, [2]int64{lo, hi})
		}
		taken = hi
	}
	return ranges
}

// ceiling returns the first whole number of units at or after t, held within int64.
func (u epochUnit) ceiling(t time.Time) int64 {
	limit := math.MaxInt64 / u.perSecond
	if t.Unix() >= limit {
		return math.MaxInt64
	}
	if t.Unix() < -limit {
		return -limit * u.perSecond
	}
	return t.Unix()*u.perSecond + (int64(t.Nanosecond())*u.perSecond+billion-1)/billion
}
