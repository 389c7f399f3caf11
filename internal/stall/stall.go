// Package stall ends a transfer that makes no progress. The whole length of a transfer has no limit.
package stall

import (
	"context"
	"fmt"
	"time"
)

const timeout = 5 * time.Minute

// A Watchdog cancels a context unless it is reset often enough.
type Watchdog struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// Watch returns a context that ends with the cause "<symptom> for 5m0s" if the watchdog is not reset in time.
func Watch(ctx context.Context, symptom string) (context.Context, *Watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("%s for %s", symptom, timeout)) })
	return ctx, &Watchdog{timer: timer, cancel: cancel}
}

// Reset notes progress.
func (w *Watchdog) Reset() { w.timer.Reset(timeout) }

// Stop ends the watch and its context.
func (w *Watchdog) Stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// CauseOf prefers the reason why ctx ended to the error that this led to. It serves for any context that ends with a
// cause, such as a timeout, and not only for that of a Watchdog.
func CauseOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
