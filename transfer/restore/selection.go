package restore

import (
	"context"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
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

// read passes the selection to nodes and links, several pages at once, and a relationship only after both of its ends.
func (s Selection) read(ctx context.Context, archive *elastic.Archive, meter *progress.Meter, verb string,
	nodes func(context.Context, []rangeread.Node) error, links func(context.Context, []rangeread.Relationship) error,
) (counts rangeread.Counts, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	p := &pipeline{nodes: nodes, links: links, ctx: ctx, fail: fail, slots: make(chan struct{}, pagesAtOnce)}
	// One scroll is several times as fast as Neo4j writes, and calls the pipeline from one goroutine at a time.
	options := rangeread.Options{Workers: 1, Meter: meter, Verb: verb}
	if s.Deletion != nil {
		counts, err = s.Deletion.Read(ctx, archive, p, options)
	} else {
		counts, err = rangeread.Read(ctx, archive, s.Query, p, options)
	}
	if err != nil {
		fail(err)
	}
	p.nodePages.Wait()
	p.linkPages.Wait()
	return counts, context.Cause(ctx)
}

// A pipeline is a sink that returns before a page is done with.
type pipeline struct {
	nodes func(context.Context, []rangeread.Node) error
	links func(context.Context, []rangeread.Relationship) error
	// ctx outlives that of a call.
	ctx                  context.Context
	fail                 context.CancelCauseFunc
	slots                chan struct{}
	nodePages, linkPages sync.WaitGroup
}

func (p *pipeline) Nodes(_ context.Context, page []rangeread.Node) error {
	return p.start(&p.nodePages, func() error { return p.nodes(p.ctx, page) })
}

func (p *pipeline) Relationships(_ context.Context, page []rangeread.Relationship) error {
	p.nodePages.Wait()
	return p.start(&p.linkPages, func() error { return p.links(p.ctx, page) })
}

func (p *pipeline) start(pages *sync.WaitGroup, work func() error) error {
	p.slots <- struct{}{}
	pages.Go(func() {
		defer func() { <-p.slots }()
		if p.ctx.Err() != nil {
			return
		}
		if err := work(); err != nil {
			p.fail(err)
		}
	})
	return context.Cause(p.ctx)
}
