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

// InParallel works on several windows at once, and passes each result to collect in their order, one at a
// time. When stop ends, it finishes the windows that it has begun and returns the cause.
func InParallel[T any](
	ctx, stop context.Context, windows *Windows, work Work[T], collect func(neo4jdb.Window, T),
) error {
	scan := &parallelScan[T]{
		stop:     stop,
		work:     work,
		collect:  collect,
		windows:  windows,
		finished: map[int]finishedWindow[T]{},
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error { return scan.workUntilDone(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if !windows.Done() {
		return context.Cause(stop)
	}
	return nil
}

type parallelScan[T any] struct {
	stop    context.Context
	work    Work[T]
	collect func(neo4jdb.Window, T)

	// Cutting a window can take a statement, and must not hold up the collecting.
	cutting sync.Mutex // guards the next two
	windows *Windows
	taken   int

	collecting sync.Mutex // guards the rest
	collected  int
	finished   map[int]finishedWindow[T] // those that wait for an earlier one, by their number
}

type finishedWindow[T any] struct {
	window neo4jdb.Window
	result T
}

func (s *parallelScan[T]) workUntilDone(ctx context.Context) error {
	for {
		window, number, err := s.take(ctx)
		if err != nil || number == noWindow {
			return err
		}
		var result T
		var entities int64
		err = neo4jdb.Retry(ctx, func() (err error) {
			result, entities, err = s.work(ctx, window)
			return err
		})
		if err != nil {
			return err
		}
		s.windows.Adapt(window, entities)
		s.finish(number, finishedWindow[T]{window: window, result: result})
	}
}

const noWindow = -1

// take hands out the first window even after stop has ended, so that each run gets somewhere, however short its time.
func (s *parallelScan[T]) take(ctx context.Context) (window neo4jdb.Window, number int, err error) {
	s.cutting.Lock()
	defer s.cutting.Unlock()
	if s.windows.Done() || (s.taken > 0 && s.stop.Err() != nil) {
		return window, noWindow, nil
	}
	window, err = s.windows.Next(ctx)
	if err != nil {
		return window, noWindow, err
	}
	s.taken++
	return window, s.taken - 1, nil
}

func (s *parallelScan[T]) finish(number int, finished finishedWindow[T]) {
	s.collecting.Lock()
	defer s.collecting.Unlock()
	s.finished[number] = finished
	for {
		next, ready := s.finished[s.collected]
		if !ready {
			return
		}
		delete(s.finished, s.collected)
		s.collect(next.window, next.result)
		s.collected++
	}
}
