package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	snapshotPollInterval = 100 * time.Millisecond
	// agentStartGrace is how long an agent may take to begin, before the progress shows what is being waited for.
	agentStartGrace = time.Second
	// changeTimeout is how long a command waits for an extension or a termination to reach the container.
	changeTimeout = 30 * time.Second
	// withdrawTimeout is how long a command that gives up, or was interrupted, tries to withdraw its request.
	withdrawTimeout = 10 * time.Second
)

// errIdleTimeout says that no agent worked on a snapshot for as long as the command would wait.
var errIdleTimeout = errors.New("waited in vain")

// followBuild waits for the build that was just requested, and prints the snapshot. It fails if the snapshot does not
// become active.
func (c *snapshotClient) followBuild(ctx context.Context, requested snapshot.Snapshot, wait buildWait) error {
	if wait.skip {
		return c.print(requested)
	}
	if requested.Status == snapshot.Active {
		c.reconcile(ctx) // It was built earlier, and its container may have been lost since.
	}
	name := requested.Name
	snap, err := c.waitWhile(ctx, name, wait.idleTimeout, isBuilding)
	if errors.Is(err, errIdleTimeout) {
		err = fmt.Errorf("%s is still %s after %s; %s", name, snap.Phase, wait.idleTimeout, stalledBuildHint(snap))
	}
	if err != nil {
		return c.giveUpBuild(ctx, name, err)
	}
	if snap.Status == snapshot.Active {
		snap.Existed = requested.Existed
		return c.print(snap)
	}

	// A script gets the record of a snapshot that failed. For a person, the error says it all.
	if c.program.json {
		_ = c.program.printJSON(snap)
	}
	if snap.Status == snapshot.Terminated {
		return fmt.Errorf("%s was terminated before it was ready", name)
	}
	return errors.New(snap.Error)
}

func isBuilding(snap snapshot.Snapshot) bool { return snap.Status == snapshot.InProgress }

func stalledBuildHint(snap snapshot.Snapshot) string {
	switch snap.Phase {
	case snapshot.WaitingForPort:
		return "terminate another snapshot, or add to snapshots.ports"
	case snapshot.WaitingForRoom:
		return "terminate another snapshot, or raise snapshots.max_active"
	default:
		return "start `coldgraph agent transfer`, or see why it cannot work"
	}
}

// giveUpBuild returns the error for a build that the command stops waiting for. It withdraws the request, unless
// another agent may still build it.
func (c *snapshotClient) giveUpBuild(ctx context.Context, name string, cause error) error {
	failure := cause
	if ctx.Err() != nil {
		failure = nil // An interrupted build is not recorded as failed.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	if c.localAgent == nil || c.otherAgentCanWork(ctx) {
		return fmt.Errorf("%w; the request stands, and `coldgraph snapshot show %s` follows it", cause, name)
	}
	_, _ = c.service.Withdraw(ctx, name, failure) // If this fails too, the same command takes the request up again.
	return cause
}

// followChange waits until an extension or a termination has reached the container, and prints the snapshot.
func (c *snapshotClient) followChange(ctx context.Context, name string) error {
	idleTimeout := changeTimeout
	if c.localAgent == nil && !c.otherAgentCanWork(ctx) {
		idleTimeout = 0 // There is no agent to wait for.
	}
	isPending := func(snap snapshot.Snapshot) bool { return snap.Pending }
	snap, err := c.waitWhile(ctx, name, idleTimeout, isPending)
	switch {
	case errors.Is(err, errIdleTimeout):
		slog.Warn("this is recorded, but reaches the container only when the agent of its engine runs",
			"snapshot", name)
	case err != nil:
		return fmt.Errorf("the change is recorded, but has not reached the container: %w", err)
	}
	return c.print(snap)
}

// waitWhile returns the snapshot once it is no longer busy. Meanwhile it runs the local agent, if there is one. After
// idleTimeout without any agent at work, it returns the snapshot as it stands, and errIdleTimeout.
func (c *snapshotClient) waitWhile(
	ctx context.Context, name string, idleTimeout time.Duration, busy func(snapshot.Snapshot) bool,
) (snapshot.Snapshot, error) {
	var localWork sync.WaitGroup
	defer localWork.Wait() // This is deferred first, so that it waits after cancel has ended the work.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if c.localAgent != nil {
		localWork.Go(func() {
			// A failure here ends the wait, unless another agent can take over.
			err := c.localAgent.RunFor(ctx, name)
			if err != nil && !c.otherAgentCanWork(ctx) {
				cancel(err)
			}
		})
	}
	return c.pollWhile(ctx, name, idleTimeout, busy)
}

// pollWhile is waitWhile without the local agent. It shows the progress that the snapshot's record has.
func (c *snapshotClient) pollWhile(
	ctx context.Context, name string, idleTimeout time.Duration, busy func(snapshot.Snapshot) bool,
) (snapshot.Snapshot, error) {
	var shown atomic.Pointer[progress.Reading]
	shown.Store(&progress.Reading{})
	stopProgress := c.program.console.showProgress(func() progress.Reading { return *shown.Load() })
	defer stopProgress()

	idleSince := time.Now()
	for {
		snap, err := c.service.Get(ctx, name)
		if err != nil || !busy(snap) {
			return snap, err
		}
		idle := time.Since(idleSince)
		switch {
		case snap.Progress != nil: // An agent is at work.
			idleSince = time.Now()
			if reason := snap.HeldUpBy(); reason != "" && reason != shown.Load().Waiting {
				slog.Warn("the build is held up", "reason", reason)
			}
			shown.Store(snap.Progress)
		case idle > idleTimeout:
			return snap, errIdleTimeout
		case idle > agentStartGrace:
			shown.Store(&progress.Reading{Phase: snap.Phase})
		}
		time.Sleep(snapshotPollInterval)
	}
}
