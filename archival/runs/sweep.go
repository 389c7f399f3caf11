package runs

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// maxWidening bounds how much wider than a batch a window grows where little is due.
const maxWidening = 64

// workers keeps both servers and this process busy at once, in bounded memory.
var workers = min(runtime.GOMAXPROCS(0)+1, 4)

// windows cuts the ids below limit into windows, wider where the last ones held little.
type windows struct {
	next, limit int64
	size, width int64
}

func newWindows(from, limit int64, size int) *windows {
	return &windows{next: from, limit: limit, size: int64(size), width: int64(size)}
}

func (w *windows) take() (_ neo4jdb.Window, more bool) {
	window := neo4jdb.Window{From: w.next, To: min(w.next+w.width, w.limit)}
	w.next = max(window.To, w.next)
	return window, window.From < window.To
}

// found adapts the width to the number of entities that a window held.
func (w *windows) found(window neo4jdb.Window, entities int64) {
	fitting := (window.To - window.From) * w.size / max(entities, 1)
	w.width = max(w.size, min(fitting, 4*w.width, maxWidening*w.size))
}

// sweep works on several windows at once, and passes each result to commit in the order of the ids. work may be
// repeated for a window. When stop ends, sweep finishes the windows that it began and returns the cause.
func sweep[T any](ctx, stop context.Context, w *windows, work func(context.Context, neo4jdb.Window) (T, int64, error), commit func(neo4jdb.Window, T)) error {
	type outcome struct {
		window neo4jdb.Window
		result T
	}
	var mutex sync.Mutex
	start := w.next
	cursor, finished := start, map[int64]outcome{}
	take := func() (neo4jdb.Window, bool) {
		mutex.Lock()
		defer mutex.Unlock()
		if stop.Err() != nil && w.next > start { // however short the time, each try gets somewhere
			return neo4jdb.Window{}, false
		}
		return w.take()
	}
	finish := func(done outcome, entities int64) {
		mutex.Lock()
		defer mutex.Unlock()
		w.found(done.window, entities)
		finished[done.window.From] = done
		for next, ready := finished[cursor]; ready; next, ready = finished[cursor] {
			delete(finished, cursor)
			commit(next.window, next.result)
			cursor = next.window.To
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for window, more := take(); more; window, more = take() {
				var result T
				var entities int64
				err := neo4jdb.Retry(ctx, func() (err error) {
					result, entities, err = work(ctx, window)
					return err
				})
				if err != nil {
					return err
				}
				finish(outcome{window, result}, entities)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || cursor >= w.limit {
		return err
	}
	return context.Cause(stop)
}
