package rangeread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// minChunkSize is the fewest documents that are worth a worker of their own. Tests lower it.
var minChunkSize int64 = 50_000

// Options tune Read.
type Options struct {
	Workers int // how many chunks are read at once; the number of CPUs if zero
	Meter   *progress.Meter
	Verb    string // begins the names of the meter's phases; "reading" if empty
}

// Read passes a whole range to sink, or fails. It never leaves anything out without an error.
func Read(ctx context.Context, archive archival.Archive, query Query, sink Sink, options Options) (Counts, error) {
	r, err := newReader(ctx, archive, query, sink, options)
	if err != nil {
		return Counts{}, err
	}
	// What the context holds, it keeps as it was, so it comes first. A range that predates it keeps its own neighbours.
	steps := []func(context.Context) error{r.readNodes, r.readContext, r.readRelationships}
	switch {
	case query.HasSubjects():
		steps = []func(context.Context) error{r.readSubjects}
	case r.moment.predatesContext:
		steps = []func(context.Context) error{r.readNodes, r.readRelationships, r.readContext}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return Counts{}, r.watch.After(ctx, err)
		}
	}
	// Documents that were deleted meanwhile have dropped out of the searches without an error.
	return r.counts, r.watch.After(ctx, r.checkLosses(ctx))
}

// A reader is the state of one reading of a range.
type reader struct {
	scope
	sink     Sink
	parallel archival.Parallelism
	meter    *progress.Meter
	verb     string
	// marksNothing is set where there is no range for a node to be out of.
	marksNothing bool

	// These are complete before the due relationships are read.
	timeChanged []int64                        // the entity ids of selected nodes whose time changed between versions
	touchedLate map[format.Entity]format.RunID // see noteLateEnds

	// neighbourMutex lets one batch at a time read its neighbours. It is taken before mutex.
	neighbourMutex sync.Mutex

	// mutex guards the fields below. It is never held during a call to the archive or to the sink.
	mutex             sync.Mutex
	counts            Counts
	slots             slotTable
	nextID            int64
	seenRelationships entitySet
	pending           pendingRelationships
}

func newReader(
	ctx context.Context, archive archival.Archive, query Query, sink Sink, options Options,
) (*reader, error) {
	opened, err := openScope(ctx, archive, query)
	if err != nil {
		return nil, err
	}
	workers := options.Workers
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	return &reader{
		scope:             opened,
		sink:              sink,
		parallel:          archival.Parallelism{Workers: workers, MinChunkSize: minChunkSize},
		meter:             options.Meter,
		verb:              cmp.Or(options.Verb, "reading"),
		slots:             slotTable{},
		seenRelationships: entitySet{},
	}, nil
}

// damaged reports that a document which the range needs is missing or corrupt.
func damaged(cause error) error {
	return fmt.Errorf("the range cannot be read whole: %w; "+
		"`coldgraph verify` lists all damage, and a backup of the index mends it", cause)
}

func missingEnd(end, relationship format.Entity) error {
	return damaged(fmt.Errorf("the node %s, an end of the relationship %s, is missing", end, relationship))
}

// planningError reports a malformed header as damage, and returns any other error as it is.
func planningError(err error) error {
	if malformed, ok := errors.AsType[*archival.MalformedHeaderError](err); ok {
		return damaged(malformed.Cause)
	}
	return err
}
