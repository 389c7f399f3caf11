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

var usualEffort = effort{allNodesUpTo: 5000, allRelationshipsUpTo: 3000, namedUpTo: 30_000, candidates: 10_000}

const (
	nodeDraw = 2000
	// A first draw of relationships is enough where the range treats each stratum alike. Otherwise a second one is made
	// large enough for the standard error that is wanted.
	firstDraw, largestDraw = 1000, 10_000
	wantedError            = 0.025
)

// Estimate foresees the counts that Read would give. It counts the context, and puts the nodes and relationships of a
// small range to the reader's own tests. Of a large range it takes samples, and is then seldom off by more than 5%. A
// count is zero if the range has nothing of the kind.
func Estimate(ctx context.Context, archive archival.Archive, query Query) (Counts, error) {
	counts, err := estimateWith(ctx, archive, query, usualEffort)
	if err != nil {
		return Counts{}, fmt.Errorf("estimate the range: %w", err)
	}
	return counts, nil
}

// IsEmpty reports whether a range has no due data. Check refuses such a range, whatever context it would have.
func IsEmpty(ctx context.Context, archive archival.Archive, query Query) (bool, error) {
	indices, err := archive.Indices(ctx)
	if err != nil {
		return false, err
	}
	counts, err := archive.CountRange(ctx, query.toRange(indices))
	return counts.Total() == 0, err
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
	// keptAsContext has drawn nodes that were due in the range, and that it shows as context, linked or not.
	keptAsContext map[format.Entity]bool

	// ends has what the range makes of each node that a drawn relationship ends on.
	ends map[format.Entity]choice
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
		keptAsContext:    map[format.Entity]bool{},
		ends:             map[format.Entity]choice{},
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

	if !e.withWholeContext {
		neighbours += e.revisedWeight * float64(len(e.keptAsContext))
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

// countNodes estimates the selected nodes, and notes those by which their relationships are found.
func (e *estimator) countNodes(ctx context.Context) (float64, error) {
	draw := archival.Draw{AllUpTo: e.allNodesUpTo, Size: nodeDraw}
	if len(e.query.Labels) > 0 {
		draw.AllUpTo = e.namedUpTo
	}
	var samples [archival.NeverDue + 1]archival.RandomSample[format.Header]
	group, drawing := errgroup.WithContext(ctx)
	for stratum := range archival.NeverDue + 1 {
		group.Go(func() (err error) {
			from := archival.NodeSelection{Range: e.selection, Stratum: stratum}
			samples[stratum], err = e.archive.SampleNodes(drawing, from, draw)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	sole, revised := samples[archival.SoleDue], samples[archival.RevisedDue]

	e.relationships = archival.RelationshipSelection{Range: e.selection}
	e.relationships.Selected = []int64{}
	for _, node := range samples[archival.NeverDue].Drawn {
		e.relationships.Doubtful = append(e.relationships.Doubtful, node.Entity.ID)
	}
	for _, node := range sole.Drawn {
		if e.selects(&node) {
			e.relationships.Selected = append(e.relationships.Selected, node.Entity.ID)
		}
	}
	count := sole.Weight() * float64(len(e.relationships.Selected))
	selected, err := e.countRevisedNodes(ctx, revised.Drawn)
	e.revisedWeight = revised.Weight()
	if len(e.query.Labels) == 0 || !sole.IsComplete() || !revised.IsComplete() {
		e.relationships.Selected = nil
	}
	return count + revised.Weight()*float64(selected), err
}

// countRevisedNodes counts those of the versions that the range shows as selected nodes.
func (e *estimator) countRevisedNodes(ctx context.Context, drawn []format.Header) (count int, err error) {
	headers, err := e.archive.HeadersOf(ctx, format.KindNode, entitiesOf(drawn))
	if err != nil {
		return 0, err
	}
	for _, version := range drawn {
		versions := headers[version.Entity]
		chosen := e.chooseSelected(versions)
		if chosen.role == Context && format.NewestDue(versions).Ref() == version.Ref() {
			e.keptAsContext[version.Entity] = true
		}
		if chosen.role != Selected {
			e.relationships.Doubtful = append(e.relationships.Doubtful, version.Entity.ID)
		}
		if chosen.role != Selected || chosen.Ref() != version.Ref() {
			continue
		}
		e.relationships.Selected = append(e.relationships.Selected, version.Entity.ID)
		if wasRedated(chosen.Header, versions) {
			e.relationships.TimeChanged = append(e.relationships.TimeChanged, version.Entity.ID)
		}
		// Format 1 does not mark a version as superseded, so the first may have been counted as a sole one.
		first := versionAsOf(versions, 0)
		wasCounted := first.Revision == 1 && first.IsDue() && first.Ending.IsZero() && e.selects(&first)
		if !wasCounted {
			count++
		}
	}
	return count, nil
}

func entitiesOf(versions []format.Header) []format.Entity {
	return format.EntitiesOf(archival.RefsOf(versions))
}
