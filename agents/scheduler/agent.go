// Package scheduler is the archival agent: it starts a run at each tick of a schedule, and reports how that went.
package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// shutdownTimeout limits each thing that an agent still sends after it was told to stop.
const shutdownTimeout = 2 * time.Second

// An Agent starts a run at each tick of its schedule. Set its fields, then call Run once.
type Agent struct {
	Schedule Schedule
	Now      bool // whether to also run at the start
	Delete   bool // whether Job deletes
	// Job makes one run. It connects by itself, so that a server that is down fails only that run.
	Job func(context.Context) (*runs.Report, error)
	// Archive returns where the heartbeat is stored, or why that cannot be reached yet. The agent does not close it.
	Archive  func(context.Context) (archival.Archive, error)
	Identity supervision.Identity

	statusChanged  chan struct{} // wakes the heartbeat's writer
	failuresStored int64         // how many of status.failures that writer has added to the heartbeat

	mutex  sync.Mutex
	status status
}

// A status is what this process knows of its runs.
type status struct {
	running      bool
	problemKnown bool   // whether a run has succeeded or failed; until then the stored problem still applies
	problem      string // why the last such run failed, if it did
	failures     int64
}

// Run follows the schedule, and skips a tick that comes during a run. It returns when ctx ends, once the run in
// progress has stopped.
func (a *Agent) Run(ctx context.Context) {
	stopHeartbeat := a.startHeartbeat(ctx)
	defer stopHeartbeat()

	if a.Now {
		a.runOnce(ctx)
	}
	for ctx.Err() == nil {
		next := a.Schedule.Next(time.Now())
		slog.Info("the next run is scheduled", "at", next.Format(time.RFC3339), "delete", a.Delete)
		if err := sleepUntil(ctx, next); err != nil {
			return
		}
		a.runOnce(ctx)
	}
}

// sleepUntil waits for a moment, and fails if ctx ends. It reads the wall clock each minute, since a timer stands
// still while the machine is suspended.
func sleepUntil(ctx context.Context, moment time.Time) error {
	for time.Now().Before(moment) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Until(moment), time.Minute)):
		}
	}
	return ctx.Err()
}

// runOnce makes a run, and reports its beginning and its end in the log, the heartbeat and health messages.
func (a *Agent) runOnce(ctx context.Context) {
	a.updateStatus(func(s *status) { s.running = true })
	slog.Info("a run begins")
	execution := a.Identity.BeginExecution()
	execution.ReportSuccess(ctx, "a run begins")

	report, err := a.Job(ctx)

	result := logOutcome(ctx, report, err)
	a.updateStatus(func(s *status) { s.endRun(result, err) })
	sendOutcome(ctx, execution, result)
}

// endRun records the end of a run. One that was skipped or interrupted leaves the last problem as it is.
func (s *status) endRun(result outcome, err error) {
	s.running = false
	switch {
	case result.failed:
		s.problemKnown = true
		s.problem = result.text
		s.failures++
	case err == nil || errors.Is(err, archival.ErrOutOfTime):
		s.problemKnown = true
		s.problem = ""
	}
}

// updateStatus edits the status, and has the heartbeat written at once.
func (a *Agent) updateStatus(edit func(*status)) {
	a.mutex.Lock()
	edit(&a.status)
	a.mutex.Unlock()
	select {
	case a.statusChanged <- struct{}{}:
	default:
	}
}

func (a *Agent) currentStatus() status {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.status
}
