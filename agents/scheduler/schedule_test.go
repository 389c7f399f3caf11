package scheduler

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func schedule(text, zone string) Schedule {
	return must(ParseSchedule(text, must(time.LoadLocation(zone))))
}

func TestTicksAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ schedule, zone, from, want string }{
		{"0 2 * * *", "Europe/Amsterdam", "2027-03-27T12:00:00+01:00", "28 03:00+02, 29 02:00+02"},
		{"0 2 * * *", "Europe/Amsterdam", "2027-10-30T12:00:00+02:00", "31 02:00+02, 01 02:00+01"},
		{"30 2 * * *", "Europe/Amsterdam", "2027-10-31T02:10:00+01:00", "01 02:30+01"}, // started in the second pass
		{"30 2 * * *", "Europe/Amsterdam", "2027-03-28T03:10:00+02:00", "28 03:30+02, 29 02:30+02"},
		{"0 2,3 * * *", "Europe/Amsterdam", "2027-03-28T00:00:00+01:00", "28 03:00+02, 29 02:00+02, 29 03:00+02"},
		{"0 2 * * 0", "America/New_York", "2027-03-10T00:00:00-05:00", "14 03:00-04, 21 02:00-04"},
		{"30 1 * * *", "America/New_York", "2027-11-07T00:00:00-04:00", "07 01:30-04, 08 01:30-05"},
		{"@daily", "America/Santiago", "2027-09-04T12:00:00-04:00", "05 01:00-03, 06 00:00-03"}, // no midnight
		{"30 * * * *", "Europe/Amsterdam", "2027-10-31T02:00:00+02:00", "31 02:30+02, 31 02:30+01, 31 03:30+01"},
		{"30 * * * *", "Europe/Amsterdam", "2027-03-28T01:00:00+01:00", "28 01:30+01, 28 03:30+02"},
		{"@every 120m", "Europe/Amsterdam", "2027-03-28T00:17:00+01:00", "28 01:00+01, 28 04:00+02"},
	} {
		s, at := schedule(c.schedule, c.zone), must(time.Parse(time.RFC3339, c.from)).UTC()
		var ticks []string
		for range strings.Split(c.want, ",") {
			at = s.Next(at)
			ticks = append(ticks, at.Format("02 15:04-07"))
		}
		if got := strings.Join(ticks, ", "); got != c.want {
			t.Errorf("%q in %s after %s: got %s, want %s", c.schedule, c.zone, c.from, got, c.want)
		}
	}
}

func TestADailyScheduleTicksOnceEachDay(t *testing.T) {
	for _, zone := range []string{"Europe/Amsterdam", "Europe/London", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Africa/Cairo"} {
		for _, text := range []string{"0 0 * * *", "30 1 * * *", "0 2 * * *", "15 2 * * *", "30 23 * * *"} {
			s := schedule(text, zone)
			at := time.Date(2027, 1, 1, 0, 0, -1, 0, s.zone)
			for day := 1; day <= 365; day++ {
				if at = s.Next(at); at.YearDay() != day {
					t.Fatalf("%q in %s: tick %d is at %s", text, zone, day, at)
				}
			}
		}
	}
}

// simulate runs an agent for so long on a fake clock, which starts at midnight, and returns when its runs began.
func simulate(agent *Agent, length time.Duration, job func(ctx context.Context, run int) error) (began []string) {
	agent.Archive = func(context.Context) (archival.Archive, error) { return nil, errors.New("there is none") }
	agent.Job = func(ctx context.Context) (*runs.Report, error) {
		began = append(began, time.Now().UTC().Format("15:04"))
		return &runs.Report{}, job(ctx, len(began))
	}
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	agent.Run(ctx)
	return began
}

func TestATickDuringARunIsSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := simulate(&Agent{Schedule: schedule("10 * * * *", "UTC"), Now: true}, 4*time.Hour, func(_ context.Context, run int) error {
			if run == 2 {
				time.Sleep(150 * time.Minute)
			}
			return nil
		})
		if want := []string{"00:00", "00:10", "03:10"}; !slices.Equal(began, want) {
			t.Errorf("runs began at %v, want %v", began, want)
		}
	})
}

func TestOnlyFailuresAreCountedAndNoneEndsTheAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes := []error{errors.New("down"), archival.ErrOutOfTime, archival.ErrHeld, &archival.Refusal{Reason: "too much"}, nil}
		agent := &Agent{Schedule: schedule("@hourly", "UTC")}
		began := simulate(agent, 24*time.Hour, func(ctx context.Context, run int) error {
			if run <= len(outcomes) {
				return outcomes[run-1]
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if len(began) != len(outcomes)+1 || agent.state != (archivalState{hasRun: true, failures: 2}) {
			t.Errorf("runs began at %v, and left %+v", began, agent.state)
		}
	})
}
