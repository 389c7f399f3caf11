package restore

import (
	"context"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// pagesAtOnce lets one page be looked up and another recorded while a third is in its transaction.
const pagesAtOnce = 3

// A Selection is a range or, if Deletion is set, what one run deleted.
type Selection struct {
	rangeread.Query
	Deletion *rangeread.Deletion
}

// Describe words the selection for people.
func (s Selection) Describe(zone *time.Location) string {
	switch {
	case s.Deletion != nil:
		return "what run " + s.Deletion.Run.String() + " deleted"
	case len(s.Labels)+len(s.Types) > 0:
		return "a part of " + s.Query.Describe(zone)
	}
	return s.Query.Describe(zone)
}

// pageHandlers take the pages of a selection, several at once.
type pageHandlers struct {
	nodes         func(context.Context, []rangeread.Node) error
	relationships func(context.Context, []rangeread.Relationship) error
}

// read passes the selection to the handlers, and a relationship only after both of its ends are done with. verb begins
// the names of the meter's phases.
func (s Selection) read(
	ctx context.Context, archive archival.Archive, meter *progress.Meter, verb string, handlers pageHandlers,
) (counts rangeread.Counts, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	sink := &concurrentSink{handlers: handlers, ctx: ctx, fail: fail, turns: make(chan struct{}, pagesAtOnce)}
	// One scroll is several times as fast as Neo4j writes, and calls the sink from one goroutine at a time.
	options := rangeread.Options{Workers: 1, Meter: meter, Verb: verb}
	if s.Deletion != nil {
		counts, err = s.Deletion.Read(ctx, archive, sink, options)
	} else {
		counts, err = rangeread.Read(ctx, archive, s.Query, sink, options)
	}
	if err != nil {
		fail(err)
	}
	sink.nodePages.Wait()
	sink.relationshipPages.Wait()
	return counts, context.Cause(ctx)
}

// A concurrentSink is a rangeread.Sink that returns before a page is done with.
type concurrentSink struct {
	handlers pageHandlers
	// ctx outlives that of a call. The first failure ends it.
	ctx   context.Context
	fail  context.CancelCauseFunc
	turns chan struct{}

	nodePages, relationshipPages sync.WaitGroup
}

func (s *concurrentSink) Nodes(_ context.Context, page []rangeread.Node) error {
	return s.start(&s.nodePages, func() error { return s.handlers.nodes(s.ctx, page) })
}

func (s *concurrentSink) Relationships(_ context.Context, page []rangeread.Relationship) error {
	s.nodePages.Wait()
	return s.start(&s.relationshipPages, func() error { return s.handlers.relationships(s.ctx, page) })
}

func (s *concurrentSink) start(pages *sync.WaitGroup, handle func() error) error {
	s.turns <- struct{}{}
	pages.Go(func() {
		defer func() { <-s.turns }()
		if s.ctx.Err() != nil {
			return
		}
		if err := handle(); err != nil {
			s.fail(err)
		}
	})
	return context.Cause(s.ctx)
}
