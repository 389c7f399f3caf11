package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A task is the work on one snapshot under one claim.
type task struct {
	*Agent
	container snapshot.Container
	holder    string
	log       *slog.Logger
	record    snapshot.Record // as it was claimed

	engineMeter, exportMeter progress.Meter
}

// errClaimLost ends a task whose snapshot was terminated or taken over.
var errClaimLost = errors.New("the claim was lost")

func (p *pass) newTask(c snapshot.Container) *task {
	t := &task{Agent: p.Agent, container: c, holder: snapshot.NewToken(), log: p.log(c.Snapshot)}
	t.exportMeter.Begin("starting", 0, 0)
	return t
}

func (t *task) claim(r *snapshot.Record, engine string) {
	if r.Place.Build != t.container.Build {
		r.Place, r.Ports = snapshot.Placement{Build: t.container.Build, Host: t.Settings.Host}, t.container.Ports
		r.Password = cmp.Or(string(t.Settings.Password), r.Password, rand.Text())
	}
	r.Place.Engine = engine
	r.Attempts++
	t.renew(r)
}

func (t *task) renew(r *snapshot.Record) {
	r.Claim = snapshot.Claim{Holder: t.holder, Until: time.Now().Add(t.lease()), Progress: t.reading()}
}

func (t *task) reading() progress.Reading {
	if reading := t.engineMeter.Read(); reading.Phase != "" {
		return reading
	}
	return t.exportMeter.Read()
}

// edit changes the record while the claim holds, which fences off a task that was too slow.
func (t *task) edit(ctx context.Context, edit func(*snapshot.Record)) (*snapshot.Record, error) {
	return t.store().Change(ctx, t.container.Snapshot, func(r *snapshot.Record) error {
		if r.Claim.Holder != t.holder {
			return errClaimLost
		}
		edit(r)
		return nil
	})
}

// hold renews the claim and publishes progress, until the claim is lost or ctx ends.
func (t *task) hold(ctx context.Context, lose context.CancelCauseFunc) {
	var shown string
	var renewed time.Time
	for pause(ctx, t.lease()/75, nil); ctx.Err() == nil; pause(ctx, t.lease()/75, nil) {
		phase := t.reading().Phase
		if phase == shown && time.Since(renewed) < t.lease()/15 {
			continue
		}
		shown, renewed = phase, time.Now()
		if _, err := t.edit(ctx, t.renew); errors.Is(err, errClaimLost) {
			lose(err)
		}
	}
}

// run does the work, which returns what its success changes in the record.
func (t *task) run(ctx context.Context, work func(*task, context.Context) (func(*snapshot.Record), error)) {
	held, lose := context.WithCancelCause(ctx)
	var holding sync.WaitGroup
	holding.Go(func() { t.hold(held, lose) })
	began := time.Now()
	succeed, failure := work(t, held)
	lose(nil)
	holding.Wait()

	cleanup, cancel := afterwards(ctx)
	defer cancel()
	r, err := t.edit(cleanup, func(r *snapshot.Record) {
		switch {
		case failure == nil:
			r.Status, r.Claim, r.Attempts, r.Counting = snapshot.Active, snapshot.Claim{}, 0, true
			succeed(r)
		case ctx.Err() != nil:
			r.Attempts--
			r.Release()
		case errors.Is(failure, snapshot.ErrPortTaken):
			t.refuse(r.Name, r.Ports)
			r.Attempts--
			r.Queue()
		case r.Place.Container != "":
			r.Queue()
			r.Warnings = append(r.Warnings, "it must be built again, because its container did not start: "+failure.Error())
		default:
			r.Queue()
			r.Fail(failure.Error(), time.Now().UTC())
		}
	})
	switch {
	case errors.Is(err, errClaimLost):
		t.log.Info("stopped work on a snapshot that was terminated or taken over")
	case err != nil:
		t.log.Warn("cannot record the outcome; the work will be done again", "error", err)
		return
	case r.Status == snapshot.Active:
		t.log.Info("the snapshot is active", "nodes", r.Counts.Nodes, "relationships", r.Counts.Relationships, "expires", r.Expires, "took", time.Since(began).Round(100*time.Millisecond))
	case r.Status == snapshot.Failed:
		t.log.Error("the snapshot failed", "error", failure)
	case ctx.Err() == nil:
		t.log.Info("the snapshot needs another container", "ports", t.container.Ports, "cause", failure)
	}
	if !r.Wants(t.container.Build) {
		t.removeContainer(ctx)
	}
}

// removeContainer leaves a failure to the next sweep.
func (t *task) removeContainer(ctx context.Context) {
	cleanup, cancel := afterwards(ctx)
	defer cancel()
	if err := t.Engine.Remove(cleanup, t.container); err != nil {
		t.log.Warn("cannot remove the container yet", "error", err)
	}
}
