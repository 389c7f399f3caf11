package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

const (
	snapshotPoll = 100 * time.Millisecond
	// pendingLimit is how long a command waits for an extension or a removal.
	pendingLimit = 30 * time.Second
)

// A snapshotDesk is what the snapshot commands work with. Without a broker, the command is its own agent.
type snapshotDesk struct {
	*app
	*snapshot.Service
	agent *agent.Agent // nil with a broker
}

func (a *app) withSnapshots(ctx context.Context, work func(snapshotDesk) error) error {
	settings, archive, err := a.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	desk := snapshotDesk{app: a, Service: newSnapshotService(settings, archive, nil)}
	if settings.AMQP.URL == "" {
		agent, engine, err := newSnapshotAgent(settings, archive)
		if err != nil {
			return err
		}
		defer engine.Close()
		desk.agent = agent
	}
	err = work(desk)
	if refusal, ok := snapshot.AsRefusal(err); ok {
		return blameFlag(refusal)
	}
	return err
}

// tidy makes what is about to be shown true, where no agent does.
func (d snapshotDesk) tidy(ctx context.Context) {
	if d.agent == nil {
		return
	}
	if err := d.agent.Tidy(ctx); err != nil && ctx.Err() == nil && !d.agentAlive(ctx) {
		slog.Warn("the containers could not be checked", "error", err)
	}
}

func (d snapshotDesk) agentAlive(ctx context.Context) bool {
	agents, _ := d.Agents(ctx) // the next call reports a failure
	return slices.ContainsFunc(agents, snapshot.Heartbeat.Able)
}

// await returns the snapshot once it is no longer busy. It gives up with errWaitedOut when nobody has worked on it for
// so long. Meanwhile the command's own agent runs, if it has one.
func (d snapshotDesk) await(ctx context.Context, name string, patience time.Duration, busy func(snapshot.Snapshot) bool) (snapshot.Snapshot, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if d.agent != nil {
		ended := make(chan struct{})
		defer func() { stop(nil); <-ended }()
		go func() {
			defer close(ended)
			if err := d.agent.RunFor(ctx, name); err != nil && !d.agentAlive(ctx) {
				stop(err)
			}
		}()
	}
	var reading atomic.Pointer[progress.Reading]
	reading.Store(new(progress.Reading))
	defer d.watch(func() progress.Reading { return *reading.Load() })()

	for idleSince := time.Now(); ; time.Sleep(snapshotPoll) {
		snap, err := d.Get(ctx, name)
		switch idle := time.Since(idleSince); {
		case err != nil || !busy(snap):
			return snap, err
		case snap.Progress != nil:
			idleSince = time.Now()
			reading.Store(snap.Progress)
		case idle > patience:
			return snap, errWaitedOut
		case idle > time.Second: // an agent takes a moment to come
			reading.Store(&progress.Reading{Phase: snap.Phase})
		}
	}
}

var errWaitedOut = errors.New("waited in vain")

// awaitBuild shows the snapshot when it is active, and fails if it never is.
func (d snapshotDesk) awaitBuild(ctx context.Context, name string, patience time.Duration) error {
	snap, err := d.await(ctx, name, patience, func(s snapshot.Snapshot) bool { return s.Status == snapshot.InProgress })
	if errors.Is(err, errWaitedOut) {
		mend := "start `coldgraph agent transfer`, or see why it cannot work"
		if snap.Phase == snapshot.WaitingForPort {
			mend = "terminate another snapshot, or add to snapshots.ports"
		}
		err = fmt.Errorf("%s is still %s after %s; %s", name, snap.Phase, patience, mend)
	}
	switch {
	case err != nil:
		return d.leave(ctx, name, err)
	case snap.Status == snapshot.Active:
		return d.printSnapshot(snap)
	case d.json:
		_ = d.printJSON(snap)
	}
	if snap.Status == snapshot.Terminated {
		return fmt.Errorf("%s was terminated before it was ready", name)
	}
	return errors.New(snap.Error)
}

// leave withdraws a request that nobody else would build.
func (d snapshotDesk) leave(ctx context.Context, name string, cause error) error {
	failure := cause
	if ctx.Err() != nil {
		failure = nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if d.agent == nil || d.agentAlive(ctx) {
		return fmt.Errorf("%w; the request stands, and `coldgraph snapshot show %s` follows it", cause, name)
	}
	_, _ = d.Withdraw(ctx, name, failure) // if this fails too, the same command takes the request up again
	return cause
}

// awaitChange shows the snapshot when an extension or a removal has reached its container.
func (d snapshotDesk) awaitChange(ctx context.Context, name string) error {
	patience := pendingLimit
	if d.agent == nil && !d.agentAlive(ctx) {
		patience = 0
	}
	snap, err := d.await(ctx, name, patience, func(s snapshot.Snapshot) bool { return s.Pending })
	if errors.Is(err, errWaitedOut) {
		slog.Warn("this is recorded, but reaches the container only when the agent of its Docker engine runs", "snapshot", name)
	} else if err != nil {
		return fmt.Errorf("the change is recorded, but has not reached the container: %w", err)
	}
	return d.printSnapshot(snap)
}
