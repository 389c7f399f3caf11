package when

import (
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// noZone marks a parsed time whose text named no zone.
var noZone = time.FixedZone("none", 0)

// CheckFormat refuses a strftime format that cannot be read, or that would misdate a value, as one
// without a year does.
func CheckFormat(format string) error {
	sample := time.Date(2024, time.November, 23, 17, 48, 39, 0, time.UTC)
	t, ok := parseFormatted(timefmt.Format(sample, format), format, time.UTC)
	if !ok {
		return fmt.Errorf("%.60q has a directive that cannot be read; use strftime, as in %q", format, "%d.%m.%Y %H:%M:%S")
	}
	switch t.Format(time.DateOnly) {
	case "2024-11-23", "2024-11-01", "2024-01-01":
		return nil
	}
	return fmt.Errorf("%.60q does not give a date; use strftime, with %%Y for the year, %%m for the month and %%d for the day", format)
}

// parseFormatted reads text by a strftime format, and refuses what the library would bend to fit.
func parseFormatted(text, format string, zone *time.Location) (time.Time, bool) {
	t, err := timefmt.ParseInLocation(text, format, noZone)
	if err != nil || overflowed(t, text, format) {
		return time.Time{}, false
	}
	if strings.Contains(format, "%s") {
		return t, true
	}
	// Without separators only the width tells 20240111 from 2024111, or a date from an epoch number.
	if strings.Trim(text, "0123456789") == "" && len(text) != len(timefmt.Format(t, format)) {
		return time.Time{}, false
	}
	if t.Location() == noZone {
		return AtWallClock(t, zone), true
	}
	if name, offset := t.Zone(); offset != 0 || name == "" || name == "UTC" || name == "GMT" {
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
	if t.Day() > 3 {
		return false
	}
	written, err := timefmt.ParseInLocation(text+"|1|1", format+"|%m|%j", noZone)
	return err == nil && (written.Day() > 28 || written.Year() != t.Year())
}
