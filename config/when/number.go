package when

import (
	"math"
	"strconv"
	"time"
)

// UnitAuto reads each number in the unit that puts it between Reader.Earliest and the year 2100.
const UnitAuto = "auto"

const (
	defaultEarliestYear = 1990

	defaultEarliest int64 = 631152000  // 1990, in epoch seconds
	autoEnd         int64 = 4102444800 // 2100, in epoch seconds
	billion         int64 = 1e9
)

// An epochUnit is a unit in which a number counts from 1970.
type epochUnit struct {
	name      string
	perSecond int64
	form      string // of a value that is stored as a number
	textForm  string // of one that is stored as text
}

// epochUnits runs from coarse to fine, the order in which auto tries them.
var epochUnits = [...]epochUnit{
	{name: "s", perSecond: 1, form: FormSeconds, textForm: FormSecondsText},
	{name: "ms", perSecond: 1e3, form: FormMilliseconds, textForm: FormMillisecondsText},
	{name: "us", perSecond: 1e6, form: FormMicroseconds, textForm: FormMicrosecondsText},
	{name: "ns", perSecond: 1e9, form: FormNanoseconds, textForm: FormNanosecondsText},
}

// Units lists what Reader.Unit may be.
func Units() []string {
	names := []string{UnitAuto}
	for _, unit := range epochUnits {
		names = append(names, unit.name)
	}
	return names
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
	units, earliest, end := r.epochBounds()
	for _, unit := range units {
		seconds, nanoseconds := unit.split(n)
		if seconds < startOfYear1 || seconds >= end {
			continue
		}
		t := time.Unix(seconds, nanoseconds)
		if t.Before(earliest) {
			continue
		}
		if r.isLookalike(n.whole, unit, t) {
			break
		}
		return t, unit
	}
	return time.Time{}, epochUnit{}
}

func (r Reader) isAuto() bool { return r.Unit == "" || r.Unit == UnitAuto }

// earliest returns Earliest, or its default.
func (r Reader) earliest() time.Time {
	if r.Earliest.Unix() <= startOfYear1 {
		return time.Unix(defaultEarliest, 0)
	}
	return r.Earliest
}

// epochBounds returns the units to try, and the times that a number may have: from earliest until end.
func (r Reader) epochBounds() (units []epochUnit, earliest time.Time, end int64) {
	earliest = r.earliest()
	if r.isAuto() {
		return epochUnits[:], earliest, autoEnd
	}
	for i := range epochUnits {
		if epochUnits[i].name == r.Unit {
			units = epochUnits[i : i+1]
		}
	}
	return units, earliest, endOfYear9999
}

// NumbersFrom returns ascending, half-open ranges [lo, hi) of numbers, integer or float, that Read is certain
// to accept and to read as at or after cutoff. A server may drop them unseen. With a Format there are none.
func (r Reader) NumbersFrom(cutoff time.Time) [][2]int64 {
	if r.Format != "" {
		return nil
	}
	units, from, end := r.epochBounds()
	if cutoff.After(from) {
		from = cutoff
	}
	if from.Unix() < lookalikesEnd {
		from = time.Unix(lookalikesEnd, 0)
	}
	var ranges [][2]int64
	taken := int64(math.MinInt64) // below this, a coarser unit may claim the number
	for _, unit := range units {
		lo := max(unit.ceiling(from), taken)
		hi := unit.ceiling(time.Unix(end, 0))
		if lo < hi {
			ranges = append(ranges, [2]int64{lo, hi})
		}
		taken = hi
	}
	return ranges
}

// split converts n of this unit to whole seconds, rounded down, and the nanoseconds that remain.
func (u epochUnit) split(n decimal) (seconds, nanoseconds int64) {
	seconds = n.whole / u.perSecond
	rest := n.whole % u.perSecond
	if rest < 0 {
		seconds--
		rest += u.perSecond
	}
	return seconds, (rest*billion + n.billionths) / u.perSecond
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
	fractionRoundedUp := (int64(t.Nanosecond())*u.perSecond + billion - 1) / billion
	return t.Unix()*u.perSecond + fractionRoundedUp
}
