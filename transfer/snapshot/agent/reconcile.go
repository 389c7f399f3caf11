package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// maxAttempts bounds the claims on a snapshot whose agents keep dying, perhaps because of it.
const maxAttempts = 5

// A pass is one comparison of the records with the engine.
type pass struct {
	*Agent
	scope
	engine     string
	owner      string
	containers []snapshot.Container
	held       map[config.PortPair]bool // by this archive's snapshots
	failure    error
}

// reconcile reads the records before the containers, so that the container of an active record cannot be missed. The
// records may be stale, so every step decides again on the latest one.
func (a *Agent) reconcile(ctx context.Context, scope scope) (err error) {
	p := &pass{Agent: a, scope: scope}
	records, err := a.store().Open(ctx)
	if err != nil {
		return err
	}
	// Replies do not wait for an engine that is down.
	defer p.reply(ctx, records)
	if p.engine, err = a.Engine.Identify(ctx); err != nil {
		return err
	}
	if p.containers, err = a.Engine.Containers(ctx); err != nil {
		return err
	}
	if p.owner, err = a.store().Owner(ctx, false); err != nil {
		return err
	}
	each := func(step func(context.Context, *snapshot.Record) error) {
		for _, r := range records {
			p.note(r.Name, step(ctx, r))
		}
	}
	each(p.notice)
	p.sweepContainers(ctx, records)
	p.sweepFiles(ctx, records)
	each(p.vacate)
	p.findHeldPorts(records)
	each(p.advance)
	return p.failure
}

// note keeps the first failure in scope. One snapshot's trouble does not hold up the others.
func (p *pass) note(name string, err error) {
	if p.failure == nil && (p.only == "" || p.only == name) {
		p.failure = err
	}
}

// errStale stops a change that was decided on a record which has moved on since.
var errStale = errors.New("the record has moved on")

// update edits a record if it is still as the pass saw it, and reports whether it was. Either way r is then the latest.
func (p *pass) update(ctx context.Context, r *snapshot.Record, edit func(*snapshot.Record)) (bool, error) {
	latest, err := p.store().Change(ctx, r.Name, func(latest *snapshot.Record) error {
		if !latest.Requested.Equal(r.Requested) || latest.Status != r.Status || latest.Place.Build != r.Place.Build ||
			latest.Claim.Holder != r.Claim.Holder || !latest.Claim.Until.Equal(r.Claim.Until) {
			return errStale
		}
		edit(latest)
		return nil
	})
	if err != nil && !errors.Is(err, errStale) {
		return false, err
	}
	*r = *latest
	return err == nil, nil
}

func (p *pass) containerOf(r *snapshot.Record) (snapshot.Container, bool) {
	i := slices.IndexFunc(p.containers, func(c snapshot.Container) bool { return c.Snapshot == r.Name && c.Build == r.Place.Build })
	if i < 0 {
		return snapshot.Container{}, false
	}
	return p.containers[i], true
}

// notice brings a record up to date with what has happened: a dead agent, a lost container, an extension.
func (p *pass) notice(ctx context.Context, r *snapshot.Record) (err error) {
	c, here := p.containerOf(r)
	switch {
	case r.Status == snapshot.InProgress && r.Claim.Holder != "" && !r.Claimed(time.Now()) && !p.working(r.Name):
		slog.Warn("the process that was building a snapshot is gone", "snapshot", r.Name, "phase", r.Claim.Progress.Phase)
		_, err = p.update(ctx, r, func(r *snapshot.Record) {
			if phase := r.Claim.Progress.Phase; r.Attempts >= maxAttempts {
				r.Fail(fmt.Sprintf("%d attempts were cut short, the last while %s; see in the agent's log why it stops, for instance for lack of memory, and rebuild", r.Attempts, phase), time.Now().UTC())
			} else {
				r.Release()
			}
		})
	case r.Status.Ended() || r.Claim.Holder != "":
	case !here && r.Place.Engine == p.engine:
		slog.Warn("the container of a snapshot was removed", "snapshot", r.Name)
		_, err = p.update(ctx, r, func(r *snapshot.Record) {
			r.Queue()
			r.Warnings = append(r.Warnings, "its container was removed, so it must be built again")
		})
	case r.Status != snapshot.Active:
	case here && c.Stopped:
		slog.Warn("the container of a snapshot has stopped", "snapshot", r.Name)
		_, err = p.update(ctx, r, func(r *snapshot.Record) { r.Status = snapshot.InProgress })
	case here && (!r.Place.Stops.Equal(r.Expires) || r.Place.Engine != p.engine):
		expires := r.Expires
		if err = p.Engine.SetExpiry(ctx, c, expires); err == nil {
			_, err = p.update(ctx, r, func(r *snapshot.Record) { r.Place.Stops, r.Place.Engine = expires, p.engine })
		}
	}
	return err
}

// vacate records that an ended snapshot's container is gone. If its engine has no agent any more, another says so once
// the container must have stopped by itself.
func (p *pass) vacate(ctx context.Context, r *snapshot.Record) error {
	if _, here := p.containerOf(r); !r.Status.Ended() || r.Place.Build == "" || here || p.working(r.Name) {
		return nil
	}
	if r.Place.Engine != p.engine && min(time.Since(r.Place.Stops), time.Since(r.Ended)) < 4*p.lease() {
		return nil
	}
	_, err := p.update(ctx, r, func(r *snapshot.Record) { r.Place = snapshot.Placement{} })
	return err
}

// advance claims a snapshot that waits, if this engine has room for it.
func (p *pass) advance(ctx context.Context, r *snapshot.Record) error {
	if r.Settled() { // it expired while it had no container
		_, err := p.update(ctx, r, func(*snapshot.Record) {})
		return err
	}
	if r.Status != snapshot.InProgress || r.Claim.Holder != "" || p.working(r.Name) || (p.only != "" && p.only != r.Name) {
		return nil
	}
	if c, here := p.containerOf(r); here {
		return p.start(ctx, r, c, (*task).restart)
	}
	if p.noBuilds {
		return nil
	}
	ports, found := p.choosePorts(r)
	if !found {
		return p.lackPorts(ctx, r)
	}
	p.held[ports] = true
	return p.start(ctx, r, snapshot.Container{Snapshot: r.Name, Build: snapshot.NewToken(), Owner: p.owner, Ports: ports}, (*task).build)
}

func (p *pass) start(ctx context.Context, r *snapshot.Record, c snapshot.Container, work func(*task, context.Context) (func(*snapshot.Record), error)) error {
	t := p.newTask(c)
	// A claim that was cut short might be stored all the same, and nobody would hand it back.
	claiming, cancel := afterwards(ctx)
	defer cancel()
	claimed, err := p.update(claiming, r, func(r *snapshot.Record) { t.claim(r, p.engine) })
	if claimed {
		t.record = *r
		p.spawn(r.Name, func() { t.run(ctx, work) })
	}
	return err
}
