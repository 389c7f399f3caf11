// Package throttle keeps work on a database to archive.batch_size and archive.max_rate.
package throttle

import (
	"context"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/sleep"
)

// A Throttle is safe for concurrent use.
type Throttle struct {
	// BatchSize is the most entities in one batch. It is at most one second's worth.
	BatchSize int

	limiter *rate.Limiter // nil without a maximum rate
	stop    context.Context
}

// New returns a throttle that waits no more once stop has ended, so that the work at hand is finished at full speed.
func New(stop context.Context, settings config.Archive) *Throttle {
	throttle := &Throttle{BatchSize: settings.BatchSize, stop: stop}
	if settings.MaxRate != 0 {
		throttle.BatchSize = min(settings.BatchSize, int(math.Ceil(settings.MaxRate)))
		throttle.limiter = rate.NewLimiter(rate.Limit(settings.MaxRate), throttle.BatchSize)
	}
	return throttle
}

// Wait returns when the rate allows for so many more entities.
func (t *Throttle) Wait(entities int) {
	if t.limiter == nil {
		return
	}
	for ; entities > 0; entities -= t.BatchSize {
		delay := t.limiter.ReserveN(time.Now(), min(entities, t.BatchSize)).Delay()
		if delay > 0 {
			_ = sleep.For(t.stop, delay)
		}
	}
}
