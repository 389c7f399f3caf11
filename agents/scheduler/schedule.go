// Package scheduler is the archival agent: it starts a run at each tick of a schedule, and reports how that went.
package scheduler

import (
	"time"

	"github.com/robfig/cron/v3"

	"github.com/coldgraph/coldgraph/config/when"
)

// A Schedule is archive.schedule in a zone.
type Schedule struct {
	text string
	zone *time.Location
	cron cron.Schedule
}

// ParseSchedule reads five cron fields, or a form such as "@daily" or "@every 30m".
func ParseSchedule(text string, zone *time.Location) (Schedule, error) {
	parsed, err := cron.ParseStandard(text)
	return Schedule{text, zone, parsed}, err
}

// Next returns the first tick after a moment.
func (s Schedule) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	after = after.In(s.zone)
	switch parsed := s.cron.(type) {
	case cron.ConstantDelaySchedule:
		// Counting from the start of the process would let restarts put off the run for ever.
		return after.Truncate(parsed.Delay).Add(parsed.Delay)
	case *cron.SpecSchedule:
		if parsed.Hour&everyHour != everyHour {
			return s.nextOnTheClock(after)
		}
	}
	return s.cron.Next(after)
}

// nextOnTheClock gives a time of day exactly one tick, also on a day that skips or repeats it. The library alone would
// give it none, or two.
func (s Schedule) nextOnTheClock(after time.Time) time.Time {
	// A skipped time is moved forward, so one that the clock has just passed may still be ahead.
	for wall := s.cron.Next(when.WallClock(after).Add(-2 * time.Hour)); !wall.IsZero(); wall = s.cron.Next(wall) {
		if tick := when.AtWallClock(wall, s.zone); tick.After(after) {
			return tick.In(s.zone)
		}
	}
	return after.AddDate(100, 0, 0) // the settings refuse a schedule without ticks
}
