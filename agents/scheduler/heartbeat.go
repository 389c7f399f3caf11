package scheduler

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/coldgraph/coldgraph/agents/scheduler/heartbeat"
)

const (
	beatEvery = 10 * time.Second
	beatLife  = 3*beatEvery + 5*time.Second
	// partingLimit is for what an agent still says after it was told to stop.
	partingLimit = 2 * time.Second
)

// keepBeating writes the heartbeat on a timer and after each change, and ends it when ctx ends.
func (a *Agent) keepBeating(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		err := a.beat(ctx, beatLife)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("cannot record that the archival agent is alive", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-a.changed:
		case <-time.After(beatEvery):
		}
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingLimit)
	defer cancel()
	_ = a.beat(parting, 0) // failing that, it runs out
}

func (a *Agent) beat(ctx context.Context, life time.Duration) error {
	archive, err := a.Archive(ctx)
	if err == nil {
		err = archive.Prepare(ctx)
	}
	if err != nil {
		return err
	}
	a.mutex.Lock()
	state := a.state
	a.mutex.Unlock()
	host, _ := os.Hostname()
	now := time.Now().UTC()
	err = heartbeat.Update(ctx, archive, func(stored *heartbeat.Record) {
		if state.hasRun {
			stored.Problem = state.problem
		}
		stored.Host, stored.Schedule, stored.Timezone, stored.Delete = host, a.Schedule.text, a.Schedule.zone.String(), a.Delete
		stored.Next, stored.Running, stored.Seen, stored.Until = a.Schedule.Next(now).UTC(), state.running, now, now.Add(life)
		stored.Failures += state.failures - a.failuresStored
	})
	if err == nil {
		a.failuresStored = state.failures
	}
	return err
}
