package scheduler

import (
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustSchedule(text, zone string) Schedule {
	return must(ParseSchedule(text, must(time.LoadLocation(zone))))
}

func TestTicksAcrossClockChanges(t *testing.T) {
	const tickLayout = "02 15:04-07" // the day of the month, the time and the offset
	type example struct{ schedule, after, want string }
	examplesByZone := map[string][]example{
		"Europe/Amsterdam": {
			{schedule: "0 2 * * *", after: "2027-03-27T12:00:00+01:00", want: "28 03:00+02, 29 02:00+02"},
			{schedule: "0 2 * * *", after: "2027-10-30T12:00:00+02:00", want: "31 02:00+02, 01 02:00+01"},
			// This one starts while the hour is being repeated.
			{schedule: "30 2 * * *", after: "2027-10-31T02:10:00+01:00", want: "01 02:30+01"},
			{schedule: "30 2 * * *", after: "2027-03-28T03:10:00+02:00", want: "28 03:30+02, 29 02:30+02"},
			{
				schedule: "0 2,3 * * *",
				after:    "2027-03-28T00:00:00+01:00",
				want:     "28 03:00+02, 29 02:00+02, 29 03:00+02",
			},
			{schedule: "30 * * * *", after: "2027-10-31T02:00:00+02:00", want: "31 02:30+02, 31 02:30+01, 31 03:30+01"},
			{schedule: "30 * * * *", after: "2027-03-28T01:00:00+01:00", want: "28 01:30+01, 28 03:30+02"},
			{schedule: "@every 120m", after: "2027-03-28T00:17:00+01:00", want: "28 01:00+01, 28 04:00+02"},
		},
		"America/New_York": {
			{schedule: "0 2 * * 0", after: "2027-03-10T00:00:00-05:00", want: "14 03:00-04, 21 02:00-04"},
			{schedule: "30 1 * * *", after: "2027-11-07T00:00:00-04:00", want: "07 01:30-04, 08 01:30-05"},
		},
		"America/Santiago": { // where midnight is skipped
			{schedule: "@daily", after: "2027-09-04T12:00:00-04:00", want: "05 01:00-03, 06 00:00-03"},
		},
	}
	for zone, examples := range examplesByZone {
		for _, test := range examples {
			schedule := mustSchedule(test.schedule, zone)
			at := must(time.Parse(time.RFC3339, test.after)).UTC()
			var ticks []string
			for range strings.Split(test.want, ",") {
				at = schedule.Next(at)
				ticks = append(ticks, at.Format(tickLayout))
			}
			if got := strings.Join(ticks, ", "); got != test.want {
				t.Errorf("%q in %s after %s: got %s, want %s", test.schedule, zone, test.after, got, test.want)
			}
		}
	}
}

func TestADailyScheduleTicksOnceEachDay(t *testing.T) {
	zones := []string{
		"Europe/Amsterdam", "Europe/London", "America/New_York", "America/Santiago", "America/Havana",
		"Australia/Lord_Howe", "Africa/Cairo",
	}
	for _, zone := range zones {
		for _, text := range []string{"0 0 * * *", "30 1 * * *", "0 2 * * *", "15 2 * * *", "30 23 * * *"} {
			schedule := mustSchedule(text, zone)
			at := time.Date(2026, time.December, 31, 23, 59, 59, 0, schedule.zone)
			for day := 1; day <= 365; day++ {
				at = schedule.Next(at)
				if at.YearDay() != day {
					t.Fatalf("%q in %s: tick %d is at %s", text, zone, day, at)
				}
			}
		}
	}
}
