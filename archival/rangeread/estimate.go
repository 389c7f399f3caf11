package rangeread

import (
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// An effort bounds the work of an estimate. Sampling errors depend on these sizes, and hardly on that of the range.
type effort struct {
	// A range with at most so many nodes has them all looked at, and one with so many relationships those.
	allNodesUpTo, allRelationshipsUpTo int64
	// namedUpTo is the most nodes with the query's labels that a search for their relationships names.
	namedUpTo int64
	// candidates is how many nodes are drawn to see which of them are neighbours.
	candidates int64
}

var usualEffort = effort{allNodesUpTo: 10_000, allRelationshipsUpTo: 3000, namedUpTo: 50_000, candidates: 10_000}

const (
	nodeDraw = 2000
	// A first draw of relationships is enough where the range treats each stratum alike. Otherwise a second one is made
	// large enough for the standard error that is wanted.
	firstDraw, largestDraw = 1000, 10_000
	wantedError            = 0.025
)

// Estimate foresees the counts that Read would give. It counts the context, and puts the nodes and relationships of a
// small range to the reader's own tests. Of a large range it takes samples, and is then seldom off by more than 5%. A
// count is zero if the range has nothing of the kind. Subjects are read, and so counted exactly.
func Estimate(ctx context.Context, archive archival.Archive, query Query) (Counts, error) {
	if query.HasSubjects() {
		return Read(ctx, archive, query, discard{}, Options{})
	}
	counts, err := estimateWith(ctx, archive, query, usualEffort)
	if err != nil {
		return Counts{}, fmt.Errorf("estimate the range: %w", err)
	}
	return counts, nil
}

// An estimator is the state of one estimate.
type estimator struct {
	*reader // for its decisions alone
	effort
	// withWholeContext says that the context is counted as a whole, and so not among the neighbours.
	withWholeContext bool

	// countNodes sets these. revisedWeight is how many nodes each drawn one with several versions stands for.
	relationships archival.RelationshipSelection
	revisedWeight float64

	// keptAsContext is how many nodes were due in the range and are shown as context, even where that is only linked.
	keptAsContext float64
	// takenFromContext is how many of the context's nodes are shown as selected ones.
	takenFromContext float64

	// ends has what the range makes of each node that a drawn relationship ends on.
	ends          map[format.Entity]choice
	wasDueInRange map[format.Entity]bool // of the ends that are context
}

func estimateWith(ctx context.Context, archive archival.Archive, query Query, effort effort) (Counts, error) {
	withWholeContext := query.Context != Linked
	query.Context = Linked // The reader then looks an end up in the context, rather than take it as read.
	described, err := describeScope(ctx, archive, query)
	if err != nil {
		return Counts{}, err
	}
	e := &estimator{
		reader:           &reader{scope: described},
		effort:           effort,
		withWholeContext: withWholeContext && described.moment.Run != 0,
		ends:             map[format.Entity]choice{},
		wasDueInRange:    map[format.Entity]bool{},
	}

	var counts, ofContext Counts
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		counts, err = e.countDue(ctx)
		return err
	})
	if e.withWholeContext {
		group.Go(func() (err error) {
			ofContext.ContextNodes, err = e.countContext(ctx, format.KindNode)
			return err
		})
		group.Go(func() (err error) {
			ofContext.Relationships, err = e.countContext(ctx, format.KindRelationship)
			return err
		})
	}
	err = group.Wait()
	counts.ContextNodes += ofContext.ContextNodes
	counts.Relationships += ofContext.Relationships
	return counts, err
}

func (e *estimator) countContext(ctx context.Context, kind format.Kind) (int64, error) {
	seen, remembered, err := e.archive.PlanContextScans(ctx, kind, e.moment.ContextMoment, e.parallel)
	if err != nil {
		return 0, err
	}
	return seen.Count() + remembered.Count(), nil
}

// countDue counts the selected nodes, their relationships, and the neighbours that those bring.
func (e *estimator) countDue(ctx context.Context) (counts Counts, err error) {
	nodes, err := e.countNodes(ctx)
	if err != nil {
		return Counts{}, err
	}
	drawn, err := e.drawEnough(ctx)
	if err != nil {
		return Counts{}, err
	}
	neighbours, err := e.countNeighbours(ctx, drawn)
	if err != nil {
		return Counts{}, err
	}

	if e.withWholeContext {
		neighbours -= e.takenFromContext
	} else {
		neighbours += e.keptAsContext
	}

	shown := drawn.estimate(isShown)
	counts = Counts{Nodes: rounded(nodes), ContextNodes: rounded(neighbours), Relationships: rounded(shown)}
	for stratum, sample := range drawn {
		if leftOut := rounded(sample.weight * float64(sample.count(isLeftOut))); leftOut > 0 {
			counts.addLeftOut(e.typeOf(stratum.Index), leftOut)
		}
	}
	return counts, nil
}

func rounded(count float64) int64 { return int64(math.Round(count)) }
