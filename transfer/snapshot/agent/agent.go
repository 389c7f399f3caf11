// Package agent builds, restarts and removes containers until an engine matches the snapshots' records.
package agent

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	defaultLease = 15 * time.Second
	cleanupLimit = time.Minute
)

// An Agent makes one engine match the records. Any number may share an archive, and also an engine. Set its fields,
// then call one of Run, RunFor and Tidy at a time.
type Agent struct {
	Archive  archival.Archive
	Engine   snapshot.Engine
	Settings config.Snapshots
	Zone     *time.Location
	// Reply, if set, sends a reply that is owed. It is called again until it succeeds, and by several goroutines at once.
	Reply func(context.Context, snapshot.Reply) error
	// Lease is how long a dead agent's work lies before another takes it over; 15 seconds if zero. The timers follow it.
	Lease time.Duration

	mutex   sync.Mutex
	woken   chan struct{}
	problem error
	busy    map[string]bool         // the keys of running tasks
	refused map[string]refusedPorts // by snapshot
	tasks   sync.WaitGroup
	pruned  time.Time
}

// A scope says which snapshots a pass may start or build. Cleaning up, which is quick, is done for all.
type scope struct {
	only     string // one name, or empty for all
	noBuilds bool
}

// log is silent for the snapshot that a command waits for, because the command reports on it.
func (s scope) log(name string) *slog.Logger {
	if name == s.only {
		return slog.New(slog.DiscardHandler)
	}
	return slog.With("snapshot", name)
}

func (a *Agent) store() snapshot.Store { return snapshot.Store{State: a.Archive} }
func (a *Agent) lease() time.Duration  { return cmp.Or(a.Lease, defaultLease) }

// Run works until ctx ends, and then hands back what it was building. Active snapshots go on. It outlasts any failure
// of a server, which Health reports.
func (a *Agent) Run(ctx context.Context) {
	defer a.tasks.Wait()
	for first := true; ; first = false {
		err := a.reconcile(ctx, scope{})
		if ctx.Err() != nil {
			return
		}
		if a.report(err); first {
			a.tasks.Go(func() { a.keepBeating(ctx) })
		}
		pause(ctx, a.lease()/5, a.wakes())
	}
}

// RunFor is Run for a command that wants one snapshot: it builds no other, and returns the first failure of a server.
func (a *Agent) RunFor(ctx context.Context, name string) error {
	defer a.tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for ctx.Err() == nil {
		if err := a.reconcile(ctx, scope{only: name}); err != nil && ctx.Err() == nil {
			return err
		}
		pause(ctx, a.lease()/15, a.wakes())
	}
	return nil
}

// Tidy removes what has expired and starts what has stopped, once. It builds nothing.
func (a *Agent) Tidy(ctx context.Context) error {
	defer a.tasks.Wait()
	return a.reconcile(ctx, scope{noBuilds: true})
}

// Wake makes the agent look at the records now. It never blocks.
func (a *Agent) Wake() {
	select {
	case a.wakes() <- struct{}{}:
	default:
	}
}

func (a *Agent) wakes() chan struct{} {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.woken == nil {
		a.woken = make(chan struct{}, 1)
	}
	return a.woken
}

// Health returns why the last pass of Run failed, if it did.
func (a *Agent) Health() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.problem
}

// report logs a problem once, however long it lasts.
func (a *Agent) report(problem error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	switch {
	case problem != nil && !usererror.Same(problem, a.problem):
		slog.Error("cannot look after the snapshots; trying again", "error", problem)
	case problem == nil && a.problem != nil:
		slog.Info("looking after the snapshots again")
	}
	a.problem = problem
}

// spawn starts a task unless one with that key is running.
func (a *Agent) spawn(key string, task func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.busy[key] {
		return
	}
	if a.busy == nil {
		a.busy = map[string]bool{}
	}
	a.busy[key] = true
	a.tasks.Go(func() {
		task()
		a.mutex.Lock()
		delete(a.busy, key)
		a.mutex.Unlock()
		a.Wake()
	})
}

func (a *Agent) working(key string) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.busy[key]
}

func pause(ctx context.Context, length time.Duration, woken <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-woken:
	case <-time.After(length):
	}
}

// afterwards gives a context for what must be done even though ctx has ended.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
}
