package scan

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// workers keeps both servers and this process busy at once, in bounded memory.
var workers = min(runtime.GOMAXPROCS(0)+1, 4)

// Work handles one window, and says how many entities it found there. It is repeated if Neo4j fails for a moment.
type Work[T any] func(context.Context, neo4jdb.Window) (result T, entities int64, err error)

// InParallel works on several windows at once, and passes each result to collect in the order of the ids, one at a
// time. When stop ends, it finishes the windows that it has begun and returns the cause.
func InParallel[T any](
	ctx, stop context.Context, windows *Windows, work Work[T], collect func(neo4jdb.Window, T),
) error {
	scan := &parallelScan[T]{
		stop:     stop,
		work:     work,
		collect:  collect,
		windows:  windows,
		cursor:   windows.next,
		finished: map[int64]finishedWindow[T]{},
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return scan.workUntilDone(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if scan.cursor < windows.limit {
		return context.Cause(stop)
	}
	return nil
}

type parallelScan[T any] struct {
	stop    context.Context
	work    Work[T]
	collect func(neo4jdb.Window, T)

	mutex    sync.Mutex // guards the rest
	windows  *Windows
	began    bool
	cursor   int64                       // every window below it was collected
	finished map[int64]finishedWindow[T] // those that wait for an earlier one, by their first id
}

type finishedWindow[T any] struct {
	window neo4jdb.Window
	result T
}

func (s *parallelScan[T]) workUntilDone(ctx context.Context) error {
	for {
		window, ok := s.take()
		if !ok {
			return nil
		}
		var result T
		var entities int64
		err := neo4jdb.Retry(ctx, func() (err error) {
			result, entities, err = s.work(ctx, window)
			return err
		})
		if err != nil {
			return err
		}
		s.finish(window, result, entities)
	}
}

// take hands out the first window even after stop has ended, so that each run gets somewhere, however short its time.
func (s *parallelScan[T]) take() (neo4jdb.Window, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.began && s.stop.Err() != nil {
		return neo4jdb.Window{}, false
	}
	s.began = true
	return s.windows.Next()
}

func (s *parallelScan[T]) finish(window neo4jdb.Window, result T, entities int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.windows.Adapt(window, entities)
	s.finished[window.From] = finishedWindow[T]{window: window, result: result}
	for {
		next, ready := s.finished[s.cursor]
		if !ready {
			return
		}
		delete(s.finished, s.cursor)
		s.collect(next.window, next.result)
		s.cursor = next.window.To
	}
}
