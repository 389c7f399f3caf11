package docker

import (
	"context"
	"fmt"
	"time"
)

// stallTimeout is how long a pull or an upload may go without progress. Their whole length has no limit.
const stallTimeout = 5 * time.Minute

// A watchdog cancels a context unless it is reset often enough.
type watchdog struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// watchForStall returns a context that ends with the cause "<symptom> for 5m0s" if the watchdog is not reset in time.
func watchForStall(ctx context.Context, symptom string) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("%s for %s", symptom, stallTimeout)) })
	return ctx, &watchdog{timer: timer, cancel: cancel}
}

func (w *watchdog) reset() { w.timer.Reset(stallTimeout) }

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// causeOf prefers the reason why ctx ended to the error that this led to.
func causeOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
