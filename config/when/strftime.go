package when

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// noZone marks a parsed time whose text named no zone.
var noZone = time.FixedZone("none", 0)

// sampleTime fills every field to its full width. Its ISO year begins on 2 January, which exposes a lone %G.
var sampleTime = time.Date(2023, time.November, 23, 17, 48, 39, 0, time.UTC)

// CheckFormat refuses a strftime format that cannot be read, or that would misdate a value, as one
// without a year does.
func CheckFormat(format string) error {
	t, ok := parseFormatted(timefmt.Format(sampleTime, format), expandShorthands(format), time.UTC)
	if !ok {
		cause := fmt.Sprintf("%.60q has a directive that cannot be read", format)
		return usererror.New(cause, `use strftime, as in "%d.%m.%Y %H:%M:%S"`)
	}
	switch t.Format(time.DateOnly) {
	case "2023-11-23", "2023-11-01", "2023-01-01": // the sample's day, month or year
		return nil
	}
	cause := fmt.Sprintf("%.60q does not give a date", format)
	return usererror.New(cause, "use strftime, with %Y for the year, %m for the month and %d for the day")
}

// readFormatted reads text by the reader's format. Text that does not fit may still be in another form.
func (r Reader) readFormatted(text string) (time.Time, bool) {
	format := expandShorthands(r.Format)
	t, ok := parseFormatted(text, format, r.Zone)
	if !ok || r.couldBeLater(t, text, format) {
		return time.Time{}, false
	}
	if !r.LastDay || uses(format, dayDirectives) {
		return t, true
	}
	months := 12
	if uses(format, monthDirectives) {
		months = 1
	}
	lastDay := WallClock(t).AddDate(0, months, -1)
	return AtWallClock(lastDay, t.Location()), true
}

// couldBeLater reports whether text, which format reads as t, could as well mean a later time.
func (r Reader) couldBeLater(t time.Time, text, format string) bool {
	earliest := r.earliest()
	if uses(format, epochDirective) {
		return t.Before(earliest) || t.Unix() >= autoEnd || r.isLookalike(t.Unix(), epochUnits[0], t)
	}
	// The library takes 69 to 99 for the 1900s. Only an earliest below the default says that data is so old.
	if uses(format, twoDigitYearDirectives) && !uses(format, centuryDirective) && t.Year() < 2000 {
		hasEarliest := r.Earliest.Unix() > startOfYear1
		expectsOldData := hasEarliest && earliest.In(orUTC(r.Zone)).Year() < defaultEarliestYear
		return !expectsOldData || t.Before(earliest)
	}
	// Under %Y%m%d%H, the epoch seconds 1797011200 spell the year 1797.
	if n, isNumber := parseDecimal(text); isNumber && t.Before(earliest) {
		_, unit := Reader{}.readEpoch(n)
		return unit != epochUnit{}
	}
	return false
}

// meantForFormat reports whether n, which the format did not read, looks written for it and so is no epoch number.
// It does if it is as wide as the format, or fits it once a leading zero is put back.
func (r Reader) meantForFormat(n int64) bool {
	format := expandShorthands(r.Format)
	sample := timefmt.Format(sampleTime, format)
	if uses(format, epochDirective) || !isDigits(sample) {
		return false
	}
	digits := strconv.FormatInt(n, 10)
	if len(digits) == len(sample) {
		return true
	}
	t, fits := parseFormatted("0"+digits, format, r.Zone)
	return fits && t.Year() >= FirstYear
}

// parseFormatted reads text by a format without shorthands, and refuses what the library would bend to fit.
// The time is in the zone in which the text was written.
func parseFormatted(text, format string, zone *time.Location) (time.Time, bool) {
	t, err := timefmt.ParseInLocation(text, format, noZone)
	if err != nil || overflowed(t, text, format) || cutShort(t, text, format) {
		return time.Time{}, false
	}
	if uses(format, epochDirective) {
		return t, true
	}
	// Without separators only the width tells 20240111 from 2024111, or a date from an epoch number.
	if isDigits(text) && len(text) != len(timefmt.Format(t, format)) {
		return time.Time{}, false
	}
	if t.Location() == noZone {
		return AtWallClock(t, zone).In(orUTC(zone)), true
	}
	name, offset := t.Zone()
	knowsOffset := offset != 0 || name == "" || name == "UTC" || name == "GMT"
	if knowsOffset {
		return t, true
	}
	// An abbreviation such as CST has several meanings, so only those of the configured zone count.
	const layout = "2006-01-02 15:04:05.999999999 MST"
	t, err = time.ParseInLocation(layout, t.Format(layout), orUTC(zone))
	return t, err == nil && t.Location() == orUTC(zone)
}

// overflowed reports whether t came from a day that does not exist, such as 30 February. Reading the text
// again as a day of January, which has room for it, shows the day and the year as they were written.
func overflowed(t time.Time, text, format string) bool {
	if t.Day() > 3 { // 31 February is at most 3 March
		return false
	}
	written, err := timefmt.ParseInLocation(text+"|1|1", format+"|%m|%j", noZone)
	return err == nil && (written.Day() > 28 || written.Year() != t.Year())
}

// cutShort reports whether text has too few digits for a two-digit year, or for fields that no separator divides.
// The library accepts those, and then gives one field the digits of the next.
func cutShort(t time.Time, text, format string) bool {
	// In the strict format, each such run of fields is replaced with its digits at full width, which the text must
	// then match. The runs are appended to text and format, since other directives may depend on them.
	var strict, runs strings.Builder
	rest := format
	for rest != "" {
		run := leadingNumbers(rest)
		token := cmp.Or(run, leadingToken(rest))
		rest = rest[len(token):]
		severalFields := len(run) > len("%d")
		if severalFields || uses(run, twoDigitYearDirectives+centuryDirective) {
			runs.WriteString("|" + run)
			token = timefmt.Format(t, run)
		}
		strict.WriteString(token)
	}
	if runs.Len() == 0 {
		return false
	}
	extendedText := text + timefmt.Format(t, runs.String())
	_, err := timefmt.ParseInLocation(extendedText, strict.String()+runs.String(), noZone)
	return err != nil
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }
