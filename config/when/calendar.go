package when

import "time"

// The years 1 to 9999, in epoch seconds. The end is exclusive.
const (
	startOfYear1  int64 = -62135596800
	endOfYear9999 int64 = 253402300800
)

const startOfFirstYear int64 = -30610224000 // FirstYear, in epoch seconds

func inYears1To9999(seconds int64) bool { return startOfYear1 <= seconds && seconds < endOfYear9999 }

func orUTC(zone *time.Location) *time.Location {
	if zone == nil {
		return time.UTC
	}
	return zone
}

// WallClock returns what a clock in t's own zone shows, as fields in UTC.
func WallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// AtWallClock returns the instant at which clocks in zone show wall. Like Neo4j, it takes the first pass
// through a repeated hour and moves a skipped time forward; time.Date promises neither.
func AtWallClock(wall time.Time, zone *time.Location) time.Time {
	zone = orUTC(zone)
	offsetAt := func(t time.Time) time.Duration {
		_, offset := t.In(zone).Zone()
		return time.Duration(offset) * time.Second
	}
	wall = wall.UTC()
	earlierOffset := offsetAt(wall.Add(-oneDay))
	instant := wall.Add(-earlierOffset)
	laterOffset := offsetAt(instant)
	if laterOffset == earlierOffset {
		return instant
	}
	// The clocks were changed within the last day. The later offset holds, unless wall is a time that they skipped.
	afterChange := wall.Add(-laterOffset)
	if offsetAt(afterChange) == laterOffset {
		return afterChange
	}
	return instant
}

// startOfDay returns the first instant of wall's day in zone, also where a clock change skips midnight.
func startOfDay(wall time.Time, zone *time.Location) time.Time {
	year, month, day := wall.Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	start := AtWallClock(midnight, zone).In(orUTC(zone))
	if !WallClock(start).Equal(midnight) {
		start, _ = start.ZoneBounds()
	}
	return start.UTC()
}

func isStartOfDay(t time.Time, zone *time.Location) bool {
	return t.Equal(startOfDay(t.In(orUTC(zone)), zone))
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}
