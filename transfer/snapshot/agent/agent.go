// Package agent builds, restarts and removes containers until an engine matches the records of the snapshots. The
// comment of package snapshot describes the states and the invariants.
//
// An agent works in passes. A pass (reconcile.go) compares the records with the containers and does what is quick. For
// a build or a restart it claims the record and starts a task (task.go), which runs on beside later passes.
package agent

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// An Agent makes one engine match the records. Any number of agents may share an archive, and also an engine. Set its
// fields, then call one of Run, RunFor and Tidy at a time.
type Agent struct {
	Archive  archival.Archive
	Engine   snapshot.Engine
	Settings config.Snapshots
	Zone     *time.Location
	// Site says where the gateway is, for the replies about snapshots that publish no ports.
	Site config.UI
	// Reply, if set, sends a reply. It is called again until it succeeds, and by several goroutines at once.
	Reply func(context.Context, snapshot.Reply) error
	// AwaitArchive, if set, is called when a task has failed. It waits until the archive can be used, and reports
	// whether it has been away since the task began. If so, the task is done again, and does not count as an attempt.
	AwaitArchive func(ctx context.Context, began time.Time) (wasAway bool)
	// Lease is how long a dead agent's work waits before another agent takes it over. It is 15 seconds if zero. The
	// agent's intervals are derived from it.
	Lease time.Duration

	background   sync.WaitGroup // every goroutine that outlives a pass
	refusedPorts refusedPorts
	lastPruned   time.Time

	mutex       sync.Mutex
	wakeUp      chan struct{}
	lastFailure error
	running     map[string]bool // the keys given to spawn
}

func (a *Agent) store() snapshot.RecordStore { return snapshot.RecordStore{State: a.Archive} }

// Run works until ctx ends, and then releases its claims on what it was building. Active snapshots go on serving. Run
// outlasts any failure of a server, which Health reports.
func (a *Agent) Run(ctx context.Context) {
	defer a.background.Wait()
	for first := true; ; first = false {
		err := a.reconcile(ctx, scope{})
		if ctx.Err() != nil {
			return
		}
		a.setHealth(err)
		if first {
			// Heartbeats say whether the agent can work, which is known only after a pass.
			a.background.Go(func() { a.sendHeartbeats(ctx) })
		}
		a.sleepUnlessWoken(ctx, a.passInterval())
	}
}

// RunFor is Run for a command that waits for one snapshot. It builds no other, and returns the first failure of a
// server.
func (a *Agent) RunFor(ctx context.Context, name string) error {
	defer a.background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for ctx.Err() == nil {
		err := a.reconcile(ctx, scope{only: name})
		if err != nil && ctx.Err() == nil {
			return err
		}
		a.sleepUnlessWoken(ctx, a.commandPassInterval())
	}
	return nil
}

// Tidy makes one pass, which removes what has expired and starts what has stopped. It builds nothing.
func (a *Agent) Tidy(ctx context.Context) error {
	defer a.background.Wait()
	return a.reconcile(ctx, scope{noBuilds: true})
}

// Wake makes the agent look at the records now. It never blocks.
func (a *Agent) Wake() {
	select {
	case a.wakeUpChannel() <- struct{}{}:
	default:
	}
}

func (a *Agent) sleepUnlessWoken(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-a.wakeUpChannel():
	case <-time.After(duration):
	}
}

// wakeUpChannel makes the channel on first use, since an Agent has no constructor.
func (a *Agent) wakeUpChannel() chan struct{} {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.wakeUp == nil {
		a.wakeUp = make(chan struct{}, 1)
	}
	return a.wakeUp
}

// Health returns why the last pass of Run failed, if it did.
func (a *Agent) Health() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.lastFailure
}

// setHealth keeps the result of a pass. It logs a failure once, however many passes it lasts.
func (a *Agent) setHealth(failure error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	switch {
	case failure != nil && !usererror.Same(failure, a.lastFailure):
		slog.Error("cannot look after the snapshots; trying again", "error", failure)
	case failure == nil && a.lastFailure != nil:
		slog.Info("looking after the snapshots again")
	}
	a.lastFailure = failure
}

// spawn runs work in the background, unless work with the same key is running. The end of the work wakes the agent.
func (a *Agent) spawn(key string, work func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.running[key] {
		return
	}
	if a.running == nil {
		a.running = map[string]bool{}
	}
	a.running[key] = true
	a.background.Go(func() {
		work()
		a.mutex.Lock()
		delete(a.running, key)
		a.mutex.Unlock()
		a.Wake()
	})
}

// hasTask reports whether this agent is building or restarting a snapshot. A task's key is the snapshot's name.
func (a *Agent) hasTask(name string) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.running[name]
}
