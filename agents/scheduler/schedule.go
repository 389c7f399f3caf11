package scheduler

import (
	"time"

	"github.com/robfig/cron/v3"

	"github.com/coldgraph/coldgraph/config/when"
)

// A Schedule is the setting archive.schedule, read in a time zone. The moments that it names are its ticks.
type Schedule struct {
	text string
	zone *time.Location
	cron cron.Schedule
}

// ParseSchedule reads five cron fields, or a form such as "@daily" or "@every 30m".
func ParseSchedule(text string, zone *time.Location) (Schedule, error) {
	parsed, err := cron.ParseStandard(text)
	return Schedule{text: text, zone: zone, cron: parsed}, err
}

// Next returns the first tick after a moment.
func (s Schedule) Next(after time.Time) time.Time {
	after = after.In(s.zone)
	switch parsed := s.cron.(type) {
	case cron.ConstantDelaySchedule:
		// Ticks are at multiples of the delay. Counting from the start of the process would let restarts put off the
		// run for ever.
		return after.Truncate(parsed.Delay).Add(parsed.Delay)
	case *cron.SpecSchedule:
		if !ticksEveryHour(parsed) {
			return s.nextByWallClock(after)
		}
	}
	return s.cron.Next(after)
}

func ticksEveryHour(spec *cron.SpecSchedule) bool {
	const allHours = 1<<24 - 1 // The library keeps a bit for each hour.
	return spec.Hour&allHours == allHours
}

// nextByWallClock gives a time of day exactly one tick, even on a day when daylight saving skips or repeats that time.
// The library alone would give it none, or two.
func (s Schedule) nextByWallClock(after time.Time) time.Time {
	// A skipped time is moved forward, so one that the wall clock has just passed may still be ahead.
	const longestSkip = 2 * time.Hour
	start := when.WallClock(after).Add(-longestSkip)
	for wall := s.cron.Next(start); !wall.IsZero(); wall = s.cron.Next(wall) {
		if tick := when.AtWallClock(wall, s.zone); tick.After(after) {
			return tick.In(s.zone)
		}
	}
	// Only a schedule without ticks gets here, and the settings refuse such a one.
	return after.AddDate(100, 0, 0)
}
