package agents

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
)

const (
	heartbeatID = "archival-agent"
	beatEvery   = 10 * time.Second
	beatLife    = 3*beatEvery + 5*time.Second
	// partingLimit is for what an agent still says after it was told to stop.
	partingLimit = 2 * time.Second
)

// An ArchiveSource returns the archive, or why it cannot be reached yet. The caller does not close it.
type ArchiveSource func(context.Context) (*elastic.Archive, error)

// A Heartbeat is what the archival agent last said of itself. An archive has one, which several agents would share.
type Heartbeat struct {
	Host     string    `json:"host"`
	Schedule string    `json:"schedule"`
	Timezone string    `json:"timezone"`
	Delete   bool      `json:"delete"`
	Next     time.Time `json:"next"`
	Running  bool      `json:"running"`
	Problem  string    `json:"problem"`  // why the last run failed, if it did
	Failures int64     `json:"failures"` // of scheduled runs, ever
	Seen     time.Time `json:"seen"`
	Until    time.Time `json:"until"` // when the agent counts as gone
}

// Alive reports whether the agent runs now.
func (h Heartbeat) Alive() bool { return time.Now().Before(h.Until) }

// ReadHeartbeat returns the zero Heartbeat if no archival agent ever ran.
func ReadHeartbeat(ctx context.Context, archive *elastic.Archive) (beat Heartbeat, err error) {
	_, err = archive.Load(ctx, heartbeatID, &beat)
	return beat, err
}

// keepBeating writes the heartbeat on a timer and after each change, and ends it when ctx ends.
func (a *Archival) keepBeating(ctx context.Context) {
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

func (a *Archival) beat(ctx context.Context, life time.Duration) error {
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
	err = archival.Update(ctx, archive, heartbeatID, "", func(stored *Heartbeat) bool {
		if state.hasRun {
			stored.Problem = state.problem
		}
		stored.Host, stored.Schedule, stored.Timezone, stored.Delete = host, a.Schedule.text, a.Schedule.zone.String(), a.Delete
		stored.Next, stored.Running, stored.Seen, stored.Until = a.Schedule.Next(now).UTC(), state.running, now, now.Add(life)
		stored.Failures += state.failures - a.failuresStored
		return true
	})
	if err == nil {
		a.failuresStored = state.failures
	}
	return err
}
