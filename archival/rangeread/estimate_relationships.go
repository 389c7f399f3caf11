package rangeread

import (
	"context"
	"maps"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// An outcome is what a range makes of a drawn relationship.
type outcome struct {
	shown, leftOut bool
	// neighbours are the ends that it brings into the range.
	neighbours []choice
}

func isShown(o outcome) bool          { return o.shown }
func isLeftOut(o outcome) bool        { return o.leftOut }
func bringsNeighbours(o outcome) bool { return len(o.neighbours) > 0 }

// A stratumSample has the outcomes of the relationships that were drawn of one stratum.
type stratumSample struct {
	outcomes []outcome
	weight   float64 // how many relationships each stands for
}

func (s stratumSample) count(test func(outcome) bool) (count int) {
	for _, outcome := range s.outcomes {
		if test(outcome) {
			count++
		}
	}
	return count
}

// drawnRelationships are a stratified sample.
type drawnRelationships map[archival.RelationshipStratum]stratumSample

func (d drawnRelationships) isComplete() bool {
	isPartial := func(sample stratumSample) bool { return sample.weight > 1 }
	return !slices.ContainsFunc(slices.Collect(maps.Values(d)), isPartial)
}

// estimate says how many relationships pass a test.
func (d drawnRelationships) estimate(test func(outcome) bool) (total float64) {
	for _, sample := range d {
		total += sample.weight * float64(sample.count(test))
	}
	return total
}

// sizesNeeded says how many relationships to draw of each stratum, so that the estimate for a test has the wantedError.
// That is Neyman's allocation: nothing is spent on a stratum whose relationships all pass, or all fail.
func (d drawnRelationships) sizesNeeded(test func(outcome) bool) map[archival.RelationshipStratum]float64 {
	spreads := map[archival.RelationshipStratum]float64{} // the standard deviation in a stratum, times its size
	var sumOfSpreads float64
	for stratum, sample := range d {
		passed := float64(sample.count(test))
		if failed := float64(len(sample.outcomes)) - passed; sample.weight > 1 && passed*failed > 0 {
			spreads[stratum] = sample.weight * math.Sqrt(passed*failed)
			sumOfSpreads += spreads[stratum]
		}
	}
	wantedVariance := math.Pow(wantedError*d.estimate(test), 2)
	draws := min(largestDraw, sumOfSpreads*sumOfSpreads/wantedVariance)
	sizes := map[archival.RelationshipStratum]float64{}
	for stratum, spread := range spreads {
		sizes[stratum] = draws * spread / sumOfSpreads
	}
	return sizes
}

// drawEnough draws relationships of the range, and then draws again from the strata of which that was too few.
func (e *estimator) drawEnough(ctx context.Context) (drawnRelationships, error) {
	drawn, err := e.draw(ctx, e.relationships, archival.Draw{AllUpTo: e.allRelationshipsUpTo, Size: firstDraw})
	if err != nil {
		return nil, err
	}
	sizes := map[archival.RelationshipStratum]int64{}
	for _, test := range []func(outcome) bool{isShown, isLeftOut, bringsNeighbours} {
		for stratum, size := range drawn.sizesNeeded(test) {
			sizes[stratum] = max(sizes[stratum], rounded(size))
		}
	}
	for stratum, size := range sizes {
		if size <= int64(len(drawn[stratum].outcomes)) {
			continue
		}
		from := e.relationships
		from.Strata = []archival.RelationshipStratum{stratum}
		again, err := e.draw(ctx, from, archival.Draw{Size: size})
		if err != nil {
			return nil, err
		}
		maps.Copy(drawn, again)
	}
	return drawn, nil
}

// draw takes a sample of relationships, and finds out what the range makes of each.
func (e *estimator) draw(
	ctx context.Context, from archival.RelationshipSelection, draw archival.Draw,
) (drawnRelationships, error) {
	samples, err := e.archive.SampleRelationships(ctx, from, draw)
	if err != nil {
		return nil, err
	}
	var versions []archival.Version
	for _, sample := range samples {
		versions = append(versions, sample.Drawn...)
	}
	var revisions newestRevisions
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		revisions, err = e.revisionsOf(ctx, versions)
		return err
	})
	group.Go(func() error { return e.lookUpEnds(ctx, versions) })
	if err := group.Wait(); err != nil {
		return nil, err
	}

	drawn := drawnRelationships{}
	for stratum, sample := range samples {
		judged := stratumSample{outcomes: make([]outcome, len(sample.Drawn)), weight: sample.Weight()}
		if stratum.Reach == archival.Redated {
			judged.weight *= e.revisedWeight
		}
		for i, version := range sample.Drawn {
			if !revisions.supersedes(version.Header) {
				judged.outcomes[i] = e.outcomeOf(&Relationship{Version: version})
			}
		}
		drawn[stratum] = judged
	}
	return drawn, nil
}

func (e *estimator) revisionsOf(ctx context.Context, relationships []archival.Version) (newestRevisions, error) {
	if len(relationships) == 0 {
		return nil, nil
	}
	entities := format.EntitiesOf(archival.RefsOf(relationships))
	headers, err := e.archive.RevisionsOf(ctx, format.KindRelationship, entities)
	revisions := newestRevisions{}
	for _, header := range headers {
		revisions.note(header)
	}
	return revisions, err
}

func (e *estimator) outcomeOf(relationship *Relationship) outcome {
	start, end := e.ends[relationship.Start.Entity], e.ends[relationship.End.Entity]
	switch {
	case start.role == lost || end.role == lost:
		return outcome{}
	case !e.belongs(relationship, chosenSlot(start.role), chosenSlot(end.role)):
		return outcome{}
	case e.leavesOut(relationship, chosenSlot(start.role), chosenSlot(end.role)):
		return outcome{leftOut: true}
	}
	isCountedElsewhere := func(node choice) bool {
		return node.role == Selected || (node.role == Context && (e.withWholeContext || e.wasDueInRange[node.Entity]))
	}
	return outcome{shown: true, neighbours: slices.DeleteFunc(slices.Compact([]choice{start, end}), isCountedElsewhere)}
}
