// Package retry repeats work while a server is away or busy, and gives each outage the same time to end.
package retry

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/coldgraph/coldgraph/internal/sleep"
)

// Timeout is enough for a server to restart, or for a cluster to elect a master.
const Timeout = 90 * time.Second

// A Policy says which failures of one server pass, and how long to wait for that.
type Policy struct {
	Server string // its name in the log
	// Timeout counts from the first failure, and anew from each failure that came AfterProgress.
	Timeout time.Duration
	// IsPassing reports whether the same work may succeed later.
	IsPassing func(error) bool
	// IsOutage picks the passing failures that the log shows, once the work has been held up for WarnAfter.
	IsOutage  func(error) bool
	WarnAfter time.Duration
}

// Do repeats work, with growing pauses, until it succeeds, fails for good, or has failed for the whole timeout. It
// returns the last error, or the cause of ctx if that ends during a pause.
func (p Policy) Do(ctx context.Context, work func() error) error {
	err := work()
	if err == nil || !p.IsPassing(err) {
		return err
	}
	var attempts progressRecord
	attempts.renewsTimeout(err)
	current := p.beginWait()
	defer func() { current.end() }()
	for {
		current.warnOnce(err)
		if err := sleep.For(ctx, current.pauses.NextBackOff()); err != nil {
			return err
		}
		err = work()
		switch {
		case err == nil || !p.IsPassing(err):
			return err
		case attempts.renewsTimeout(err):
			current.end()
			current = p.beginWait()
		case time.Since(current.began) > p.Timeout:
			return err
		}
	}
}

// A wait is the time from a failure until the server works again.
type wait struct {
	policy  Policy
	began   time.Time
	pauses  *backoff.ExponentialBackOff
	warning *time.Timer
}

func (p Policy) beginWait() *wait {
	return &wait{
		policy: p,
		began:  time.Now(),
		pauses: &backoff.ExponentialBackOff{
			InitialInterval:     50 * time.Millisecond,
			Multiplier:          2,
			RandomizationFactor: 0.3,
			MaxInterval:         3 * time.Second,
		},
	}
}

func (w *wait) warnOnce(failure error) {
	if w.warning != nil || !w.policy.IsOutage(failure) {
		return
	}
	w.warning = time.AfterFunc(w.policy.WarnAfter, func() {
		slog.Warn(w.policy.Server+" failed; trying again", "for", w.policy.Timeout, "error", failure)
	})
}

func (w *wait) end() {
	if w.warning != nil {
		w.warning.Stop()
	}
}
