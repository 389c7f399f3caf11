package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A task is one build or one restart of a snapshot, under one claim.
type task struct {
	*Agent
	token     string // names the task in its claim
	container snapshot.Container
	record    snapshot.Record // as it was when claimed
	log       *slog.Logger

	engineMeter progress.Meter
	exportMeter progress.Meter
}

// A taskWork is task.build or task.restart. When it succeeds, it returns the edit that puts its result in the record.
type taskWork func(context.Context) (saveResult func(*snapshot.Record), err error)

// errClaimLost ends a task whose snapshot was terminated or taken over.
var errClaimLost = errors.New("the claim was lost")

// errArchiveWasAway marks a failure that may be due to an outage of the archive.
var errArchiveWasAway = errors.New("the archive was away")

func (p *pass) newTask(container snapshot.Container) *task {
	t := &task{
		Agent:     p.Agent,
		token:     snapshot.NewToken(),
		container: container,
		log:       p.scope.logger(container.Snapshot),
	}
	t.exportMeter.Begin("starting", 0, 0)
	return t
}

// claim edits a record so that this task owns it. For a new build it also records where the container will be.
func (t *task) claim(record *snapshot.Record, engineID string) {
	if record.Location.Build != t.container.Build {
		record.Location = snapshot.Location{Build: t.container.Build, Host: t.Settings.Host}
		record.Ports = t.container.Ports
		record.Password = cmp.Or(string(t.Settings.Password), record.Password, rand.Text())
	}
	record.Location.Engine = engineID
	record.Attempts++
	t.renewClaim(record)
}

func (t *task) renewClaim(record *snapshot.Record) {
	record.Claim = snapshot.Claim{Task: t.token, Until: time.Now().Add(t.lease()), Progress: t.progress()}
}

// progress returns that of the engine while it is in a phase, and otherwise that of the export.
func (t *task) progress() progress.Reading {
	if reading := t.engineMeter.Read(); reading.Phase != "" {
		return reading
	}
	return t.exportMeter.Read()
}

// editClaimed changes the record only while this task owns the claim, which fences off a task that was too slow. It
// returns the latest record also with errClaimLost.
func (t *task) editClaimed(ctx context.Context, edit func(*snapshot.Record)) (*snapshot.Record, error) {
	return t.store().Change(ctx, t.container.Snapshot, func(record *snapshot.Record) error {
		if record.Claim.Task != t.token {
			return errClaimLost
		}
		edit(record)
		return nil
	})
}

// run does the work, records its outcome, and removes the container unless the record still needs it.
func (t *task) run(ctx context.Context, work taskWork) {
	began := time.Now()
	saveResult, failure := t.workUnderClaim(ctx, work)

	cleanupCtx, cancel := cleanupContext(ctx)
	defer cancel()
	record, err := t.editClaimed(cleanupCtx, func(record *snapshot.Record) {
		if failure != nil {
			t.saveFailure(record, failure, ctx.Err() != nil)
			return
		}
		record.Activate()
		saveResult(record)
		// After a restart, this answers whoever repeated the request meanwhile.
		record.QueueOutcomeReply()
	})
	switch {
	case errors.Is(err, errClaimLost):
		t.log.Info("stopped work on a snapshot that was terminated or taken over")
	case err != nil:
		t.log.Warn("cannot record the outcome; the work will be done again", "error", err)
		return
	case record.Status == snapshot.Active:
		t.log.Info("the snapshot is active",
			"nodes", record.Counts.Nodes, "relationships", record.Counts.Relationships,
			"expires", record.Expires, "took", time.Since(began).Round(100*time.Millisecond))
	case record.Status == snapshot.Failed:
		t.log.Error("the snapshot failed", "error", failure)
	case ctx.Err() == nil:
		t.log.Info("the snapshot needs another container", "cause", failure)
	}
	if !record.NeedsBuild(t.container.Build) {
		t.removeContainer(ctx)
	}
}

// workUnderClaim renews the claim while work runs, and cancels the work if the claim is lost.
func (t *task) workUnderClaim(ctx context.Context, work taskWork) (saveResult func(*snapshot.Record), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { cancel(t.keepClaim(ctx)) })
	defer renewing.Wait()
	defer cancel(nil)
	began := time.Now()
	saveResult, err = work(ctx)
	if err != nil && t.AwaitArchive != nil && t.AwaitArchive(ctx, began) {
		return nil, fmt.Errorf("%w: %w", errArchiveWasAway, err)
	}
	return saveResult, err
}

// keepClaim renews the claim, which also publishes the progress, until ctx ends. Its only error is errClaimLost: after
// any other failure it tries again.
func (t *task) keepClaim(ctx context.Context) error {
	var publishedPhase string
	var renewedAt time.Time
	for {
		_ = sleep.For(ctx, t.phaseCheckInterval())
		if ctx.Err() != nil {
			return nil
		}
		phase := t.progress().Phase
		if phase == publishedPhase && time.Since(renewedAt) < t.renewInterval() {
			continue
		}
		publishedPhase = phase
		renewedAt = time.Now()
		if _, err := t.editClaimed(ctx, t.renewClaim); errors.Is(err, errClaimLost) {
			return err
		}
	}
}

// saveFailure decides what becomes of a snapshot whose task failed. An attempt that was not at fault is not counted.
func (t *task) saveFailure(record *snapshot.Record, failure error, agentIsStopping bool) {
	wasRestart := record.Location.ContainerID != ""
	switch {
	case agentIsStopping, errors.Is(failure, errArchiveWasAway):
		record.Attempts--
		record.ReleaseClaim()
	case errors.Is(failure, snapshot.ErrPortTaken):
		t.refusedPorts.add(record.Name, record.Ports)
		record.Attempts--
		record.Requeue()
	case wasRestart:
		record.Requeue()
		warning := "it must be built again, because its container did not start: " + failure.Error()
		record.Warnings = append(record.Warnings, warning)
	case errors.Is(failure, snapshot.ErrContainerLost) && record.Attempts < maxAttempts:
		record.Requeue()
	default:
		record.Requeue() // This clears the location, since the build has removed its container.
		record.Fail(failure.Error(), time.Now().UTC())
	}
}

// removeContainer only logs a failure, since the next pass finds the container as a stray.
func (t *task) removeContainer(ctx context.Context) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := t.Engine.Remove(ctx, t.container); err != nil {
		t.log.Warn("cannot remove the container yet", "error", err)
	}
}
