package snapshotqueue

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// probeRecord is the id and the kind of the record that a probe writes.
const probeRecord = "write-probe"

var errNotConnected = &usererror.Error{Cause: "not yet connected to Elasticsearch", Err: archival.ErrUnavailable}

// An archiveWatch finds out whether the archive is away, by probing it. That tells an outage, which requests wait out,
// from a failure that is the answer to a request.
//
// The archive is away for as long as a probe fails with archival.ErrUnavailable. Any other failure is a fault, such as
// a red shard, a write block or a missing privilege. A cluster that restarts passes through such states, so a fault
// counts as an outage for a grace period. After that, requests are taken again, and those that meet the fault fail.
type archiveWatch struct {
	timing *timing

	probing     sync.Mutex // held during a probe; guards the fields of this group
	archive     archival.Archive
	faultSince  time.Time // zero unless the last probe found a fault
	faultLogged bool      // whether the end of the grace period has been logged

	mutex    sync.Mutex
	outage   error         // why the archive is away, or nil
	lastAway time.Time     // when a probe last found it away
	changed  chan struct{} // closed and replaced when an outage begins or ends
}

func newArchiveWatch(timing *timing) *archiveWatch {
	return &archiveWatch{timing: timing, outage: errNotConnected, changed: make(chan struct{})}
}

// run probes the archive until ctx ends.
func (w *archiveWatch) run(ctx context.Context) {
	for ctx.Err() == nil {
		_ = w.check(ctx)
		_ = sleep.For(ctx, w.timing.probeInterval)
	}
}

// check probes the archive now. It returns an error if the archive is away, or ctx has ended.
func (w *archiveWatch) check(ctx context.Context) error {
	w.probing.Lock()
	defer w.probing.Unlock()
	failure := w.probe(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if w.isLastingFault(failure) {
		failure = nil
	}
	w.setOutage(failure)
	return failure
}

// probe does each kind of thing that a request needs, since a cluster may answer pings while it fails the others.
func (w *archiveWatch) probe(ctx context.Context) error {
	silent := &usererror.Error{
		Cause: "Elasticsearch has not completed a write and a search in " + w.timing.probeTimeout.String(),
		Hint:  "`coldgraph doctor` checks the cluster",
		Err:   archival.ErrUnavailable,
	}
	ctx, cancel := context.WithTimeoutCause(ctx, w.timing.probeTimeout, silent)
	defer cancel()
	for _, step := range []func(context.Context) error{
		w.archive.Ping, w.archive.Prepare, w.writeRecord, w.searchRecord, w.archive.CheckHealth,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *archiveWatch) writeRecord(ctx context.Context) error {
	return archival.Update(ctx, w.archive, probeRecord, probeRecord, func(*any) (changed bool) { return true })
}

func (w *archiveWatch) searchRecord(ctx context.Context) error {
	_, err := w.archive.NewestRecords(ctx, probeRecord, 1)
	return err
}

// isLastingFault notes the result of a probe, and reports whether it is a fault that has outlasted the grace period.
func (w *archiveWatch) isLastingFault(failure error) bool {
	if failure == nil || errors.Is(failure, archival.ErrUnavailable) {
		w.faultSince = time.Time{}
		w.faultLogged = false
		return false
	}
	if w.faultSince.IsZero() {
		w.faultSince = time.Now()
	}
	if time.Since(w.faultSince) < w.timing.faultGrace {
		return false
	}
	if !w.faultLogged {
		slog.Error("the archive has a lasting fault; requests that meet it fail", "error", failure)
		w.faultLogged = true
	}
	return true
}

// setOutage records why the archive is away, or nil. It logs only the beginning and the end of an outage.
func (w *archiveWatch) setOutage(outage error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	isFirst := errors.Is(w.outage, errNotConnected)
	switch {
	case outage != nil && (w.outage == nil || isFirst):
		slog.Error("the archive is away; requests wait until it is back", "error", outage)
	case outage == nil && w.outage != nil && !isFirst:
		slog.Info("the archive is back; requests go on")
	}
	if outage != nil {
		w.lastAway = time.Now()
	}
	if (outage == nil) != (w.outage == nil) {
		close(w.changed)
		w.changed = make(chan struct{})
	}
	w.outage = outage
}

// health returns why the archive is away. It leaves out a fault in its grace period: an agent that was restarted for
// bad health would begin that period anew, and so never get to its end.
func (w *archiveWatch) health() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if errors.Is(w.outage, archival.ErrUnavailable) {
		return w.outage
	}
	return nil
}

// await waits until the archive is there, or ctx ends. The channel is closed when the archive next goes away.
func (w *archiveWatch) await(ctx context.Context) (goesAway <-chan struct{}) {
	for {
		w.mutex.Lock()
		isThere := w.outage == nil
		changed := w.changed
		w.mutex.Unlock()
		if isThere {
			return changed
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return changed
		}
	}
}

// gate is the rabbit.Gate that is open while the archive is there.
func (w *archiveWatch) gate(ctx context.Context) (context.Context, context.CancelFunc) {
	goesAway := w.await(ctx)
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-goesAway:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// awaitAfterFailure waits until the archive is there, and reports whether it has been away since some work began.
func (w *archiveWatch) awaitAfterFailure(ctx context.Context, began time.Time) (wasAway bool) {
	_ = w.check(ctx)
	w.await(ctx)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.lastAway.After(began)
}
