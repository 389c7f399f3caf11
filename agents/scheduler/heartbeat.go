package scheduler

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/scheduler/heartbeat"
)

const (
	heartbeatInterval = 10 * time.Second
	// heartbeatTTL lets an agent miss a few heartbeats before it counts as gone.
	heartbeatTTL = 3*heartbeatInterval + 5*time.Second
)

// startHeartbeat keeps the heartbeat fresh until stop is called, which then records that the agent is gone. The end of
// ctx does not stop it, since the agent is still alive while its last run shuts down.
func (a *Agent) startHeartbeat(ctx context.Context) (stop func()) {
	a.statusChanged = make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var writer sync.WaitGroup
	writer.Go(func() {
		a.renewHeartbeat(ctx)
		a.expireHeartbeat(ctx)
	})
	return func() {
		cancel()
		writer.Wait()
	}
}

// renewHeartbeat writes the heartbeat on a timer and after each change of status, until ctx ends.
func (a *Agent) renewHeartbeat(ctx context.Context) {
	wasFailing := false
	for ctx.Err() == nil {
		err := a.writeHeartbeat(ctx, heartbeatTTL)
		if err != nil && !wasFailing && ctx.Err() == nil {
			slog.Warn("cannot record that the archival agent is alive", "error", err)
		}
		wasFailing = err != nil
		select {
		case <-ctx.Done():
		case <-a.statusChanged:
		case <-time.After(heartbeatInterval):
		}
	}
}

// expireHeartbeat records that the agent is gone. If that fails, the heartbeat soon expires by itself.
func (a *Agent) expireHeartbeat(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	_ = a.writeHeartbeat(ctx, 0)
}

func (a *Agent) writeHeartbeat(ctx context.Context, ttl time.Duration) error {
	archive, err := a.Archive(ctx)
	if err != nil {
		return err
	}
	if err := archive.Prepare(ctx); err != nil {
		return err
	}
	current := a.currentStatus()
	host, _ := os.Hostname()
	now := time.Now().UTC()
	err = heartbeat.Update(ctx, archive, func(record *heartbeat.Record) {
		record.Host = host
		record.Schedule = a.Schedule.text
		record.Timezone = a.Schedule.zone.String()
		record.Delete = a.Delete
		record.Next = a.Schedule.Next(now).UTC()
		record.Running = current.running
		if current.problemKnown {
			record.Problem = current.problem
		}
		record.Failures += current.failures - a.failuresStored
		record.Seen = now
		record.Until = now.Add(ttl)
	})
	if err != nil {
		return err
	}
	a.failuresStored = current.failures
	return nil
}
