package docker

import (
	"context"
	"errors"
	"time"
)

// stallLimit is how long a pull or an upload may go without moving.
const stallLimit = 5 * time.Minute

// untilStalled returns a context that ends, with a cause that begins with what, unless moved is called often enough.
func untilStalled(ctx context.Context, what string) (_ context.Context, moved, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(stallLimit, func() { cancel(errors.New(what + " for " + stallLimit.String())) })
	return ctx, func() { timer.Reset(stallLimit) }, func() {
		timer.Stop()
		cancel(nil)
	}
}

// causeOf prefers the reason why ctx ended to the error that this led to.
func causeOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
