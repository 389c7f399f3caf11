package job

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/sleep"
)

// stopGrace is how long a run that is overdue may take over the work that it has begun.
const stopGrace = 20 * time.Second

// lastSaveTimeout is how long a stopped run may take to save what it has confirmed, even after its grace.
const lastSaveTimeout = 5 * time.Second

const headwayPause = 50 * time.Millisecond

// watchTime sets r.overdue, and returns a context that ends stopGrace after that, or with ctx.
func (r *run) watchTime(ctx context.Context) (work context.Context, release func()) {
	work, abort := context.WithCancelCause(ctx)
	overdue, declareOverdue := context.WithCancelCause(work)
	r.overdue = overdue
	stopWatching := context.AfterFunc(r.stop, func() {
		cause := context.Cause(r.stop)
		if errors.Is(cause, archival.ErrOutOfTime) {
			r.awaitHeadway(work)
		}
		declareOverdue(cause)
		if sleep.For(work, cmp.Or(r.job.grace, stopGrace)) == nil {
			abort(cause)
		}
	})
	return work, func() {
		stopWatching()
		abort(nil)
	}
}

// awaitHeadway returns once the next run would begin further on than this one did, or when this one is interrupted or
// over. Some steps cannot be resumed, such as listing a dense node's relationships. If the maximum duration cut one of
// those short, it would do so every night.
func (r *run) awaitHeadway(work context.Context) {
	for work.Err() == nil && !r.hasMadeHeadway() {
		if sleep.For(r.interrupted, headwayPause) != nil {
			return
		}
	}
}

func (r *run) hasMadeHeadway() bool {
	began := r.began.Load()
	return began != nil && *began != r.checkpoint()
}

func (r *run) checkpoint() (checkpoint runs.Checkpoint) {
	r.session.Read(func(c *runs.Control) { checkpoint = c.Checkpoint() })
	return checkpoint
}
