package messages

import (
	"regexp"
	"strings"
	"time"
)

// midnightPattern matches a midnight. Its groups are the day, and the hours and minutes of an offset other than UTC.
var midnightPattern = regexp.MustCompile(
	`^(\d{4}-\d\d-\d\d)` + `[T ]00:00(?::00(?:\.0+)?)?` + `(?:Z|[+-]00:?00|([+-]\d\d):?(\d\d))?$`)

// readStartDate turns a message's startDate into the start of a request's range.
func readStartDate(date string) string { return readMidnight(date, 0) }

// readEndDate turns a message's endDate into the end of a request's range. A midnight includes the day that it begins.
func readEndDate(date string) string { return readMidnight(date, 1) }

// readMidnight interprets a date that is a midnight, and returns any other unchanged.
//
// Insights sends the day that a user picked as midnight UTC, whatever the user's zone. So a midnight in UTC, or with
// no offset, becomes the bare day. Any other offset is deliberate, so that midnight stays an instant, daysToAdd later.
func readMidnight(date string, daysToAdd int) string {
	match := midnightPattern.FindStringSubmatch(strings.TrimSpace(date))
	if match == nil {
		return date
	}
	day, offsetHours, offsetMinutes := match[1], match[2], match[3]
	if offsetHours == "" {
		return day
	}
	instant, err := time.Parse(time.RFC3339, day+"T00:00:00"+offsetHours+":"+offsetMinutes)
	if err != nil {
		return date
	}
	return instant.UTC().AddDate(0, 0, daysToAdd).Format(time.RFC3339)
}
