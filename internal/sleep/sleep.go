// Package sleep waits in a way that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For returns nil after the duration, or the context's cause as soon as that ends.
func For(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
