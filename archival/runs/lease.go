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
	"github.com/coldgraph/coldgraph/internal/sleep"
)

const (
	// saveEvery is how often a noted change is saved, and renewEvery how often the lease is, without any change.
	saveEvery  = 250 * time.Millisecond
	renewEvery = 750 * time.Millisecond
	// minWatch is how long a lease is watched even if it looks expired, since its owner's clock may differ from ours.
	minWatch       = 2500 * time.Millisecond
	releaseTimeout = 5 * time.Second
)

// ErrLapsed says that a lease was not renewed in time, so that another process may have taken it.
var ErrLapsed = errors.New("the lease was not renewed in time")

var errReleased = errors.New("the lease was released")

// A Lease is the sole right to write to an archive, and with it the right to change the control record. It renews
// itself until Release. It is safe for concurrent use.
type Lease struct {
	state    archival.State
	duration time.Duration
	renewed  atomic.Pointer[time.Time]
	// life ends only when the lease does, because a save that is cut off would leave the ETag unknown.
	life context.Context
	end  context.CancelCauseFunc

	saving sync.Mutex // guards etag, and lets one save run at a time
	etag   archival.ETag

	mutex      sync.Mutex // guards the rest
	control    Control
	unsaved    bool
	beforeSave func(*Control)
}

// Acquire takes the lease. If another process has it, Acquire watches: it fails with archival.ErrHeld once the lease is
// renewed, and takes over once it has expired.
func Acquire(ctx context.Context, state archival.State, duration time.Duration) (*Lease, error) {
	if err := state.Prepare(ctx); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	owner := fmt.Sprintf("process %d on %s (%.6s)", os.Getpid(), host, rand.Text())
	for {
		lease := &Lease{state: state, duration: duration}
		if err := lease.waitUntilFree(ctx); err != nil {
			return nil, err
		}
		lease.life, lease.end = context.WithCancelCause(context.WithoutCancel(ctx))
		err := lease.SaveNow(func(c *Control) {
			c.Owner = owner
			c.LeaseDuration = duration
			c.Term++
		})
		if err == nil {
			go lease.keepRenewing()
			return lease, nil
		}
		// A conflict may be a rival, or only the last owner's late release. Another look tells which.
		if !errors.Is(err, archival.ErrHeld) {
			return nil, err
		}
	}
}

// waitUntilFree loads the control record until it has no owner, or has not changed for as long as the lease lasts.
func (l *Lease) waitUntilFree(ctx context.Context) error {
	var firstSeen archival.ETag
	var expiry time.Time
	for {
		var control Control
		etag, err := l.state.Load(ctx, ControlID, &control)
		if err != nil {
			return err
		}
		if err := control.checkOpen(ctx); err != nil {
			return err
		}
		l.control = control
		l.etag = etag
		switch {
		case control.Owner == "":
			return nil
		case !firstSeen.Exists():
			remaining := time.Until(control.Renewed.Add(control.LeaseDuration))
			watch := max(minWatch, min(control.LeaseDuration, remaining))
			firstSeen = etag
			expiry = time.Now().Add(watch)
			slog.Info("another run has the lease; watching whether it is alive",
				"holder", control.Owner, "for", watch.Round(time.Second))
		case etag != firstSeen:
			return fmt.Errorf("%w: %s; wait for it to end, or stop it", archival.ErrHeld, control.Owner)
		case time.Now().After(expiry):
			return nil
		}
		if err := sleep.For(ctx, saveEvery); err != nil {
			return err
		}
	}
}

func (l *Lease) keepRenewing() {
	for sleep.For(l.life, saveEvery) == nil {
		l.mutex.Lock()
		due := l.unsaved || time.Since(l.control.Renewed) > renewEvery
		l.mutex.Unlock()
		if due {
			_ = l.SaveNow(func(*Control) {}) // A failure ends l.life, which is how the owner hears of it.
		}
	}
}

// Bind returns a context that also ends when the lease is lost. It holds back writes to the archive while the lease is
// in doubt, because a stale version that came late could pass for the newest.
func (l *Lease) Bind(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(archival.WithWritePermit(ctx, l.Check))
	context.AfterFunc(l.life, func() { cancel(context.Cause(l.life)) })
	return ctx, cancel
}

// Read shows the control record to view, which must not change it, nor keep any of its maps and slices.
func (l *Lease) Read(view func(*Control)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	view(&l.control)
}

// SaveSoon changes the control record, and returns before it is saved. A kill in between loses the whole change, and
// all later ones.
func (l *Lease) SaveSoon(change func(*Control)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change(&l.control)
	l.unsaved = true
}

// beforeEachSave lets change alter the control record before each save, and so at least once a second.
func (l *Lease) beforeEachSave(change func(*Control)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.beforeSave = change
}

// SaveNow changes the control record, and returns once it is saved. After an error the lease is lost.
func (l *Lease) SaveNow(change func(*Control)) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	if l.life.Err() != nil {
		return context.Cause(l.life)
	}
	now := time.Now()
	if err := l.save(change, now); err != nil {
		l.end(err)
		return err
	}
	l.renewed.Store(&now)
	return nil
}

func (l *Lease) save(change func(*Control), now time.Time) error {
	body, err := l.changeAndEncode(change, now)
	if err != nil {
		return err
	}
	l.etag, err = l.state.Save(l.life, archival.Record{ID: ControlID, At: now, Body: body}, l.etag)
	if errors.Is(err, archival.ErrConflict) {
		return fmt.Errorf("%w: it took the lease from this one; wait for it to end", archival.ErrHeld)
	}
	return err
}

func (l *Lease) changeAndEncode(change func(*Control), now time.Time) (json.RawMessage, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change(&l.control)
	if l.beforeSave != nil {
		l.beforeSave(&l.control)
	}
	l.control.Renewed = now
	l.unsaved = false
	return json.Marshal(&l.control)
}

// Check fails unless this process certainly still has the lease. It asks no server, so it may be called under a lock.
func (l *Lease) Check() error {
	if l.life.Err() != nil {
		return context.Cause(l.life)
	}
	// The monotonic clock stands still while the machine sleeps, and the wall clock can be set back, so both are asked.
	renewed := *l.renewed.Load()
	monotonicAge := time.Since(renewed)
	wallAge := time.Since(renewed.Round(0))
	if max(monotonicAge, wallAge) >= l.duration {
		return ErrLapsed
	}
	return nil
}

// Release saves what is unsaved and frees the lease. If that fails, the lease expires.
func (l *Lease) Release() {
	timeout := time.AfterFunc(releaseTimeout, func() { l.end(errReleased) })
	defer timeout.Stop()
	_ = l.SaveNow(func(c *Control) { c.Owner = "" })
	l.end(errReleased)
}
