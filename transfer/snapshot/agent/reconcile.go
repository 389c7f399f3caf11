package agent

import (
	"context"
	"errors"
	"log/slog"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A scope says which snapshots a pass may restart or build. Cleaning up, which is quick, is done for all.
type scope struct {
	only     string // one name, or empty for all
	noBuilds bool
}

func (s scope) includes(name string) bool { return s.only == "" || s.only == name }

// logger is silent about the snapshot that a command waits for, because the command reports on it.
func (s scope) logger(name string) *slog.Logger {
	if name == s.only {
		return slog.New(slog.DiscardHandler)
	}
	return slog.With("snapshot", name)
}

// A pass is one comparison of the records with the engine.
type pass struct {
	*Agent
	scope scope

	records    []*snapshot.Record
	engineID   string
	containers []snapshot.Container
	archiveID  string

	portsInUse   map[config.PortPair]bool // by this archive's snapshots on this engine
	firstFailure error
}

// reconcile makes one pass.
func (a *Agent) reconcile(ctx context.Context, scope scope) error {
	// The records are read before the containers, so that the container of an active record cannot be missed. They
	// may be stale by the time a step acts, so each step checks the latest record first.
	records, err := a.store().ListOpen(ctx)
	if err != nil && !errors.Is(err, snapshot.ErrDamaged) {
		return err
	}
	defer a.startReplies(ctx, records) // Replies go out even if the engine is down.

	p := &pass{Agent: a, scope: scope, records: records}
	p.noteFailure("", err) // A damaged record does not hold up the other snapshots.
	if err := p.observe(ctx); err != nil {
		return err
	}
	p.forEachRecord(ctx, p.syncRecord)
	p.removeStrayContainers(ctx)
	p.pruneVolumes(ctx)
	p.removeStrayFiles(ctx)
	p.forEachRecord(ctx, p.clearLocation)
	p.findPortsInUse()
	p.refusedPorts.keepOnlyInProgress(records)
	p.forEachRecord(ctx, p.advance)
	return p.firstFailure
}

// observe finds out which engine and archive the pass works for, and which containers there are.
func (p *pass) observe(ctx context.Context) (err error) {
	p.engineID, err = p.Engine.Identify(ctx)
	if err != nil {
		return err
	}
	p.containers, err = p.Engine.Containers(ctx)
	if err != nil {
		return err
	}
	p.archiveID, err = p.store().ArchiveID(ctx)
	return err
}

// forEachRecord goes on after a failure, so that one snapshot's trouble does not delay the others.
func (p *pass) forEachRecord(ctx context.Context, step func(context.Context, *snapshot.Record) error) {
	for _, record := range p.records {
		p.noteFailure(record.Name, step(ctx, record))
	}
}

// noteFailure keeps the first error about a snapshot in the scope. Err may be nil.
func (p *pass) noteFailure(name string, err error) {
	if p.firstFailure == nil && p.scope.includes(name) {
		p.firstFailure = err
	}
}

// containerOf returns the container of a record's current build, if this engine has it and is not removing it.
func (p *pass) containerOf(record *snapshot.Record) (snapshot.Container, bool) {
	container, listed := p.listedContainerOf(record)
	return container, listed && !container.Removing
}

// listedContainerOf is containerOf, but also finds a container that is being removed.
func (p *pass) listedContainerOf(record *snapshot.Record) (snapshot.Container, bool) {
	for _, container := range p.containers {
		if container.Snapshot == record.Name && container.Build == record.Location.Build {
			return container, true
		}
	}
	return snapshot.Container{}, false
}

// isPlacedHere reports whether a record says that its container is on this engine.
func (p *pass) isPlacedHere(record *snapshot.Record) bool {
	return record.Location.Engine == p.engineID
}

// errStale stops an edit that was decided on an outdated record.
var errStale = errors.New("the record has moved on")

// update is tryUpdate for a step that leaves a record which has changed to the next pass.
func (p *pass) update(ctx context.Context, seen *snapshot.Record, edit func(*snapshot.Record)) error {
	_, err := p.tryUpdate(ctx, seen, edit)
	return err
}

// tryUpdate edits a record if it is still in the state that the pass saw, and reports whether it was. Either way it
// overwrites seen with the latest record.
func (p *pass) tryUpdate(ctx context.Context, seen *snapshot.Record, edit func(*snapshot.Record)) (bool, error) {
	latest, err := p.store().Change(ctx, seen.Name, func(latest *snapshot.Record) error {
		if !inSameState(latest, seen) {
			return errStale
		}
		edit(latest)
		return nil
	})
	stale := errors.Is(err, errStale)
	if err != nil && !stale {
		return false, err
	}
	*seen = *latest
	return !stale, nil
}

// inSameState reports whether two records agree on the request, the status, the build and the claim.
func inSameState(a, b *snapshot.Record) bool {
	return a.Requested.Equal(b.Requested) &&
		a.Status == b.Status &&
		a.Location.Build == b.Location.Build &&
		a.Claim.Task == b.Claim.Task &&
		a.Claim.Until.Equal(b.Claim.Until)
}
