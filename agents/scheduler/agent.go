package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/control"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// An ArchiveSource returns the archive, or why it cannot be reached yet. The caller does not close it.
type ArchiveSource func(context.Context) (archival.Archive, error)

// An Agent starts a run at each tick of its schedule. Set its fields, then call Run once.
type Agent struct {
	Schedule Schedule
	Now      bool // also run at the start
	Delete   bool // whether Job deletes
	// Job makes one run. It connects by itself, so that a server that is down fails one run and no more.
	Job      func(context.Context) (*runs.Report, error)
	Archive  ArchiveSource // for the heartbeat
	Identity control.Identity

	changed        chan struct{}
	failuresStored int64

	mutex sync.Mutex
	state archivalState
}

type archivalState struct {
	running, hasRun bool
	problem         string
	failures        int64 // since this process began
}

// Run returns when ctx ends, once the run at hand has stopped. A tick that comes during a run is skipped.
func (a *Agent) Run(ctx context.Context) {
	a.changed = make(chan struct{}, 1)
	var beating sync.WaitGroup
	defer beating.Wait()
	beats, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	beating.Go(func() { a.keepBeating(beats) })

	if a.Now {
		a.runOnce(ctx)
	}
	for ctx.Err() == nil {
		next := a.Schedule.Next(time.Now())
		slog.Info("the next run is scheduled", "at", next.Format(time.RFC3339), "delete", a.Delete)
		if sleepUntil(ctx, next) {
			a.runOnce(ctx)
		}
	}
}

// sleepUntil looks at the clock each minute, since a timer stands still while the machine sleeps.
func sleepUntil(ctx context.Context, moment time.Time) (reached bool) {
	for time.Now().Before(moment) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(time.Until(moment), time.Minute)):
		}
	}
	return ctx.Err() == nil
}

func (a *Agent) runOnce(ctx context.Context) {
	a.change(func(s *archivalState) { s.running = true })
	slog.Info("a run begins")
	execution := a.Identity.BeginExecution()
	execution.ReportSuccess(ctx, "a run begins")
	report, err := a.Job(ctx)
	outcome, failed := judge(ctx, report, err)
	a.change(func(s *archivalState) {
		switch s.running = false; {
		case failed:
			s.hasRun, s.problem, s.failures = true, outcome, s.failures+1
		case err == nil || errors.Is(err, archival.ErrOutOfTime): // one that was skipped or interrupted proves nothing
			s.hasRun, s.problem = true, ""
		}
	})
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), partingLimit)
		defer cancel()
	}
	if failed {
		control.WarnIfUnsent(execution.ReportFailure(ctx, "", outcome))
	} else {
		execution.ReportSuccess(ctx, outcome)
	}
}

// judge logs how a run ended, and words that. Stopping as the settings or the operator ask is no failure.
func judge(ctx context.Context, report *runs.Report, err error) (outcome string, failed bool) {
	log := slog.Default()
	if report != nil && report.Run != 0 {
		nodes, links := report.Nodes, report.Relationships
		log = log.With("run", report.Run, "due", nodes.Due+links.Due, "written", nodes.Written+links.Written,
			"deleted", nodes.Deleted+links.Deleted, "kept", nodes.Kept+links.Kept)
	}
	switch {
	case err == nil:
		outcome = fmt.Sprintf("run %s is finished: %d nodes and %d relationships were due, and %d and %d were deleted",
			report.Run, report.Nodes.Due, report.Relationships.Due, report.Nodes.Deleted, report.Relationships.Deleted)
		log.Info("the run is finished")
		if left := report.Incomplete(); left > 0 {
			outcome += fmt.Sprintf("; %d could not be handled", left)
			slog.Warn(fmt.Sprintf("there are entities that it could not handle; `coldgraph status --run %s` names them", report.Run), "count", left)
		}
	case ctx.Err() != nil:
		outcome = "the run was interrupted; the next one resumes it"
		log.Info(outcome)
	case errors.Is(err, archival.ErrOutOfTime):
		outcome = "the run stopped at archive.max_duration; the next one resumes it"
		log.Info(outcome)
	case errors.Is(err, archival.ErrHeld):
		log.Warn("this tick is skipped", "reason", err)
		outcome = err.Error()
	default:
		log.Error("the run failed; the next tick tries again", "error", err)
		return err.Error(), true
	}
	return outcome, false
}

func (a *Agent) change(edit func(*archivalState)) {
	a.mutex.Lock()
	edit(&a.state)
	a.mutex.Unlock()
	select {
	case a.changed <- struct{}{}:
	default:
	}
}
