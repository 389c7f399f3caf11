package runs

import (
	"context"
	"math"
	"time"

	"golang.org/x/time/rate"
)

// Throttle returns the size of a batch, and what keeps batches to the maximum rate.
func (j Job) Throttle(stop context.Context) (int, func(int)) {
	size, limit := j.Settings.BatchSize, j.Settings.MaxRate
	if limit == 0 {
		return size, func(int) {}
	}
	size = min(size, int(math.Ceil(limit)))
	limiter := rate.NewLimiter(rate.Limit(limit), size)
	return size, func(entities int) {
		for ; entities > 0; entities -= size {
			if wait := limiter.ReserveN(time.Now(), min(entities, size)).Delay(); wait > 0 {
				// Once told to stop, the work at hand is finished at full speed.
				_ = pause(stop, wait)
			}
		}
	}
}
