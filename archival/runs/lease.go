package runs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const (
	// beat is how often noted progress is saved, and renewEvery how often the lease is, without any.
	beat       = 250 * time.Millisecond
	renewEvery = 750 * time.Millisecond
	// minWatch is how long a lease is watched even if it looks expired, since the holder's clock may differ from ours.
	minWatch     = 2500 * time.Millisecond
	releaseLimit = 5 * time.Second
)

// A Lease is the sole right to write to an archive. It renews itself until Release. It is safe for concurrent use.
type Lease struct {
	archive archival.Archive
	// life ends only when the lease does: a save that is cut off would leave the revision unknown.
	life    context.Context
	end     context.CancelCauseFunc
	renewed atomic.Pointer[time.Time]
	term    time.Duration

	saving   sync.Mutex
	revision archival.Revision

	mutex   sync.Mutex
	control Control
	dirty   bool
	sample  func(*Control)
}

// Acquire takes the lease. If another process has it, Acquire watches: it fails with archival.ErrHeld once the lease is
// renewed, and takes over once it has expired.
func Acquire(ctx context.Context, archive archival.Archive, term time.Duration) (*Lease, error) {
	if err := archive.Prepare(ctx); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("process %d on %s (%.6s)", os.Getpid(), host, rand.Text())
	for {
		l := &Lease{archive: archive, term: term}
		if err := l.await(ctx); err != nil {
			return nil, err
		}
		l.life, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
		// A conflict may be a rival, or only the last holder's late release. Another look tells which.
		switch err := l.Commit(func(c *Control) { c.Holder, c.Term, c.Epoch = holder, term, c.Epoch+1 }); {
		case err == nil:
			go l.renew()
			return l, nil
		case !errors.Is(err, archival.ErrHeld):
			return nil, err
		}
	}
}

func (l *Lease) await(ctx context.Context) error {
	var first archival.Revision
	var until time.Time
	for {
		l.control = Control{}
		var err error
		if l.revision, err = l.archive.Load(ctx, controlID, &l.control); err != nil || l.control.Holder == "" {
			return err
		}
		switch c := &l.control; {
		case !first.Exists():
			wait := max(minWatch, min(c.Term, time.Until(c.Renewed.Add(c.Term))))
			first, until = l.revision, time.Now().Add(wait)
			slog.Info("another run has the lease; watching whether it is alive", "holder", c.Holder, "for", wait.Round(time.Second))
		case l.revision != first:
			return fmt.Errorf("%w: %s; wait for it to end, or stop it", archival.ErrHeld, c.Holder)
		case time.Now().After(until):
			return nil
		}
		if err := pause(ctx, beat); err != nil {
			return err
		}
	}
}

func (l *Lease) renew() {
	for pause(l.life, beat) == nil {
		l.mutex.Lock()
		due := l.dirty || time.Since(l.control.Renewed) > renewEvery
		l.mutex.Unlock()
		if due {
			_ = l.Commit(func(*Control) {}) // a failure ends l.life, which is how the holder hears of it
		}
	}
}

// Bind returns a context that also ends when the lease is lost, and that holds back writes to the archive while it is
// in doubt: a stale version that came late could pass for the newest.
func (l *Lease) Bind(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(archival.WithWritePermit(ctx, l.Check))
	context.AfterFunc(l.life, func() { cancel(context.Cause(l.life)) })
	return ctx, cancel
}

// Read shows the control record to view, which must not keep or change any of it.
func (l *Lease) Read(view func(*Control)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	view(&l.control)
}

// Note changes the control record, which is saved soon after. A kill loses the change whole, with all later ones.
func (l *Lease) Note(change func(*Control)) {
	l.Read(func(c *Control) {
		change(c)
		l.dirty = true
	})
}

// Sample lets sample change the control record before each save, and so at least once a second.
func (l *Lease) Sample(sample func(*Control)) {
	l.Read(func(*Control) { l.sample = sample })
}

// Commit changes the control record, and returns once it is saved. After an error the lease is lost.
func (l *Lease) Commit(change func(*Control)) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	if l.life.Err() != nil {
		return context.Cause(l.life)
	}
	now := time.Now()
	var body json.RawMessage
	var err error
	l.Read(func(c *Control) {
		change(c)
		if l.sample != nil {
			l.sample(c)
		}
		c.Renewed, l.dirty = now, false
		body, err = json.Marshal(c)
	})
	if err == nil {
		l.revision, err = l.archive.Save(l.life, archival.Record{ID: controlID, At: now, Body: body}, l.revision)
	}
	if errors.Is(err, archival.ErrConflict) {
		err = fmt.Errorf("%w: it took the lease from this one; wait for it to end", archival.ErrHeld)
	}
	if err != nil {
		l.end(err)
		return err
	}
	l.renewed.Store(&now)
	return nil
}

// ErrLapsed says that a lease was not renewed in time, so that another process may have taken it.
var ErrLapsed = errors.New("the lease was not renewed in time")

// Check fails unless the lease is certainly still held. It asks no server, so it may be called under a lock.
func (l *Lease) Check() error {
	if l.life.Err() != nil {
		return context.Cause(l.life)
	}
	// The monotonic clock stands still while the machine sleeps, and the wall clock can be set back.
	if renewed := *l.renewed.Load(); max(time.Since(renewed), time.Since(renewed.Round(0))) >= l.term {
		return ErrLapsed
	}
	return nil
}

// Release saves what was noted and frees the lease. If that fails, the lease expires.
func (l *Lease) Release() {
	released := errors.New("the lease was released")
	limit := time.AfterFunc(releaseLimit, func() { l.end(released) })
	defer limit.Stop()
	_ = l.Commit(func(c *Control) { c.Holder = "" })
	l.end(released)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}
