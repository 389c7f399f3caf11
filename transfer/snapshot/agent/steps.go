package agent

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// maxAttempts bounds the claims on a snapshot whose agents or containers keep dying, perhaps because of it.
const maxAttempts = 5

// syncRecord deals with what has happened to a snapshot since the last pass: its agent died, its container stopped or
// was removed, or it was extended.
func (p *pass) syncRecord(ctx context.Context, record *snapshot.Record) error {
	if p.isAbandoned(record) {
		return p.releaseAbandoned(ctx, record)
	}
	if record.Status.Ended() || record.Claim.Task != "" {
		return nil
	}
	container, found := p.containerOf(record)
	switch {
	case !found && p.isPlacedHere(record):
		slog.Warn("the container of a snapshot was removed", "snapshot", record.Name)
		return p.update(ctx, record, func(latest *snapshot.Record) {
			latest.Requeue()
			latest.Warnings = append(latest.Warnings, "its container was removed, so it must be built again")
		})
	case !found || record.Status != snapshot.Active:
		return nil
	case container.Stopped:
		slog.Warn("the container of a snapshot has stopped", "snapshot", record.Name)
		// The location stays, so advance restarts the container.
		return p.update(ctx, record, func(latest *snapshot.Record) { latest.Status = snapshot.InProgress })
	}
	if err := p.syncAddress(ctx, record, container); err != nil {
		return err
	}
	return p.syncExpiry(ctx, record, container)
}

// syncAddress follows a container that someone else has restarted, which may have given it another address. Published
// ports stay as they are.
func (p *pass) syncAddress(ctx context.Context, record *snapshot.Record, container snapshot.Container) error {
	if container.Address == (snapshot.Address{}) || container.Address == record.Location.Address {
		return nil
	}
	return p.update(ctx, record, func(latest *snapshot.Record) { latest.Location.SetAddress(container.Address) })
}

// isAbandoned reports whether a claim has run out, and its task is not one of this agent's.
func (p *pass) isAbandoned(record *snapshot.Record) bool {
	hasExpiredClaim := record.Claim.Task != "" && !record.IsClaimed(time.Now())
	return record.Status == snapshot.InProgress && hasExpiredClaim && !p.hasTask(record.Name)
}

func (p *pass) releaseAbandoned(ctx context.Context, record *snapshot.Record) error {
	slog.Warn("the process that was building a snapshot is gone",
		"snapshot", record.Name, "phase", record.Claim.Progress.Phase)
	return p.update(ctx, record, func(latest *snapshot.Record) {
		if latest.Attempts < maxAttempts {
			latest.ReleaseClaim()
			return
		}
		cause := fmt.Sprintf("%d attempts were cut short, the last while %s; "+
			"see in the agent's log why it stops, for instance for lack of memory, and rebuild",
			latest.Attempts, latest.Claim.Progress.Phase)
		latest.Fail(cause, time.Now().UTC())
	})
}

// syncExpiry gives a running container the record's expiry. It also corrects the record if the engine's identity has
// changed since the container was built.
func (p *pass) syncExpiry(ctx context.Context, record *snapshot.Record, container snapshot.Container) error {
	expires := record.Expires
	if record.Location.StopsAt.Equal(expires) && p.isPlacedHere(record) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, syncExpiryTimeout)
	defer cancel()
	if err := p.Engine.SetExpiry(limited, container, expires); err != nil {
		return err
	}
	return p.update(ctx, record, func(latest *snapshot.Record) {
		latest.Location.StopsAt = expires
		latest.Location.Engine = p.engineID
	})
}

// clearLocation records that an ended snapshot's container is gone. That is up to the agents of its engine. In case
// there are none any more, any other agent does it once the container must have stopped by itself.
func (p *pass) clearLocation(ctx context.Context, record *snapshot.Record) error {
	if !record.Status.Ended() || record.Location.Build == "" {
		return nil
	}
	if _, listed := p.listedContainerOf(record); listed || p.hasTask(record.Name) {
		return nil
	}
	overFor := min(time.Since(record.Location.StopsAt), time.Since(record.EndedAt))
	if !p.isPlacedHere(record) && overFor < p.otherEngineGrace() {
		return nil
	}
	return p.update(ctx, record, func(latest *snapshot.Record) { latest.Location = snapshot.Location{} })
}

// advance starts the task that a waiting snapshot needs, if this engine has room for it.
func (p *pass) advance(ctx context.Context, record *snapshot.Record) error {
	if record.IsClosed() {
		// It expired while it had no container. Saving it takes it off the list of open records.
		return p.update(ctx, record, func(*snapshot.Record) {})
	}
	isWaiting := record.Status == snapshot.InProgress && record.Claim.Task == "" && !p.hasTask(record.Name)
	if !isWaiting || !p.scope.includes(record.Name) {
		return nil
	}
	if container, found := p.containerOf(record); found {
		task := p.newTask(container)
		return p.claimAndStart(ctx, record, task, task.restart)
	}
	if p.scope.noBuilds {
		return nil
	}
	ports, found := p.choosePorts(record)
	switch publishes := len(p.Settings.Ports) > 0; {
	case publishes && !found:
		return p.waitForPortsOrFail(ctx, record)
	case !publishes && p.countLiveHere() >= p.Settings.MaxActive:
		return p.showWaiting(ctx, record, snapshot.WaitingForRoom)
	}
	p.portsInUse[ports] = true
	task := p.newTask(snapshot.Container{
		Snapshot:  record.Name,
		Build:     snapshot.NewToken(),
		ArchiveID: p.archiveID,
		Ports:     ports,
	})
	return p.claimAndStart(ctx, record, task, task.build)
}

// countLiveHere counts the snapshots that have a container on this engine, or are about to.
func (p *pass) countLiveHere() (count int) {
	for _, record := range p.records {
		if !record.Status.Ended() && p.isPlacedHere(record) {
			count++
		}
	}
	return count
}

// showWaiting tells people what a snapshot waits for, by a claim without a task, which it renews halfway.
func (p *pass) showWaiting(ctx context.Context, record *snapshot.Record, phase string) error {
	if time.Until(record.Claim.Until) >= p.lease()/2 {
		return nil
	}
	return p.update(ctx, record, func(latest *snapshot.Record) {
		latest.Claim = snapshot.Claim{Until: time.Now().Add(p.lease()), Progress: progress.Reading{Phase: phase}}
	})
}

// claimAndStart runs a task in the background, unless another agent has claimed the record first.
func (p *pass) claimAndStart(ctx context.Context, record *snapshot.Record, task *task, work taskWork) error {
	// A cancelled write might be stored all the same, and then nobody would release the claim.
	claimCtx, cancel := cleanupContext(ctx)
	defer cancel()
	claimed, err := p.tryUpdate(claimCtx, record, func(latest *snapshot.Record) { task.claim(latest, p.engineID) })
	if !claimed {
		return err
	}
	task.record = *record
	p.spawn(record.Name, func() { task.run(ctx, work) })
	return nil
}
