package scheduler

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A simulatedJob stands for a run. The first run has the number 1.
type simulatedJob func(ctx context.Context, run int) error

// simulate runs an agent for a while, and returns when its runs began. It is called under synctest, whose time starts
// at midnight.
func simulate(agent *Agent, duration time.Duration, job simulatedJob) (began []string) {
	agent.Archive = func(context.Context) (archival.Archive, error) { return nil, errors.New("there is none") }
	agent.Job = func(ctx context.Context) (*runs.Report, error) {
		began = append(began, time.Now().UTC().Format("15:04"))
		return &runs.Report{}, job(ctx, len(began))
	}
	ctx, cancel := context.WithTimeout(context.Background(), duration)
	defer cancel()
	agent.Run(ctx)
	return began
}

func TestATickDuringARunIsSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agent := &Agent{Schedule: mustSchedule("10 * * * *", "UTC"), Now: true}
		began := simulate(agent, 4*time.Hour, func(_ context.Context, run int) error {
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
		results := []error{
			errors.New("down"), // a failure
			archival.ErrOutOfTime,
			archival.ErrHeld,
			&archival.Refusal{Cause: "too much"}, // a failure
			nil,
		}
		agent := &Agent{Schedule: mustSchedule("@hourly", "UTC")}
		began := simulate(agent, 24*time.Hour, func(ctx context.Context, run int) error {
			if run <= len(results) {
				return results[run-1]
			}
			<-ctx.Done() // One more run is interrupted.
			return ctx.Err()
		})
		want := status{problemKnown: true, failures: 2}
		if len(began) != len(results)+1 || agent.status != want {
			t.Errorf("runs began at %v, and left %+v", began, agent.status)
		}
	})
}
