package rangeread

import (
	"context"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// Many relationships share a neighbour, so a sample of them does not tell how many neighbours there are. One of two
// further samples does:
//
//   - By degree: read all relationships of the neighbours that were met. That gives the chance with which each was met,
//     and so the number of others that it stands for. It is cheap where neighbours have few relationships.
//   - By candidates: draw nodes of the archive, and see which of them the range touches. It is precise where the range
//     touches a fair share of them, as it does where neighbours have many relationships.
//
// Both are Horvitz-Thompson estimates, and assume nothing about how relationships are spread over nodes.
const (
	// A neighbour that was met so often was all but sure to be met.
	timesMetIfSure = 5
	// maxMeanDegree is the most relationships for each neighbour at which the estimate goes by degree. It then reads
	// about degreeDraw of them.
	maxMeanDegree = 6
	degreeDraw    = 2000
	// The estimate by candidates reads up to so many relationships in each of its rounds.
	candidateRounds = 4
	roundDraw       = 700
)

// A neighbourhood is the neighbours of one kind that a sample of relationships has met.
type neighbourhood struct {
	*estimator
	kind  format.Kind
	drawn drawnRelationships
	// sure has those that any sample would have met, and byChance the others.
	sure, byChance []format.Entity
	// incomplete has the strata that lead to such neighbours, and were not drawn whole.
	incomplete []archival.RelationshipStratum
}

// countNeighbours estimates those that are due, and those that are not, apart. They differ in number and in degree.
func (e *estimator) countNeighbours(ctx context.Context, drawn drawnRelationships) (total float64, err error) {
	for _, kind := range []format.Kind{format.KindNode, format.KindContextNode} {
		count, err := e.neighbourhoodOf(kind, drawn).count(ctx)
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

// neighbours yields a neighbour each time that a relationship brings it, with that relationship's stratum.
func (d drawnRelationships) neighbours() iter.Seq2[choice, archival.RelationshipStratum] {
	return func(yield func(choice, archival.RelationshipStratum) bool) {
		for stratum, sample := range d {
			for _, outcome := range sample.outcomes {
				for _, neighbour := range outcome.neighbours {
					if !yield(neighbour, stratum) {
						return
					}
				}
			}
		}
	}
}

func (e *estimator) neighbourhoodOf(kind format.Kind, drawn drawnRelationships) *neighbourhood {
	n := &neighbourhood{estimator: e, kind: kind, drawn: drawn}
	timesMet := map[format.Entity]int{}
	for neighbour, stratum := range drawn.neighbours() {
		switch {
		case neighbour.Kind != kind:
		case drawn[stratum].weight == 1:
			timesMet[neighbour.Entity] += timesMetIfSure
		default:
			timesMet[neighbour.Entity]++
			if !slices.Contains(n.incomplete, stratum) {
				n.incomplete = append(n.incomplete, stratum)
			}
		}
	}
	for _, neighbour := range slices.SortedFunc(maps.Keys(timesMet), format.Entity.Compare) {
		if timesMet[neighbour] >= timesMetIfSure {
			n.sure = append(n.sure, neighbour)
		} else {
			n.byChance = append(n.byChance, neighbour)
		}
	}
	return n
}

func (n *neighbourhood) count(ctx context.Context) (float64, error) {
	met := float64(len(n.sure) + len(n.byChance))
	if len(n.incomplete) == 0 {
		return met, nil
	}
	examined, err := n.chooseForDegree(ctx)
	if err != nil {
		return 0, err
	}
	if len(examined) > 0 {
		count, err := n.countByDegree(ctx, examined)
		return float64(len(n.sure)) + count, err
	}
	unmet, err := n.countByCandidates(ctx)
	return met + unmet, err
}

// chooseForDegree returns the neighbours whose relationships to read, or none if candidates serve better. The better
// sample is that in which a neighbour stands for fewer others.
func (n *neighbourhood) chooseForDegree(ctx context.Context) ([]format.Entity, error) {
	if len(n.byChance) == 0 {
		return nil, nil
	}
	population, err := n.archive.SampleNodes(ctx, n.possibleNeighbours(), archival.Draw{})
	if err != nil || population.Total <= n.candidates {
		return nil, err
	}
	relationships, err := n.countRelationships(ctx, n.endingOn(n.byChance))
	if err != nil {
		return nil, err
	}
	var weight float64
	for _, stratum := range n.incomplete {
		weight = max(weight, n.drawn[stratum].weight)
	}
	meanDegree := relationships / float64(len(n.byChance))
	if meanDegree > maxMeanDegree || weight/meanDegree > float64(population.Total)/float64(n.candidates) {
		return nil, nil
	}
	return thinned(n.byChance, degreeDraw/relationships), nil
}

// countByDegree estimates the neighbours that were not sure to be met, from some of those that were met by chance.
func (n *neighbourhood) countByDegree(ctx context.Context, examined []format.Entity) (count float64, err error) {
	all, err := n.draw(ctx, n.endingOn(examined), archival.Draw{AllUpTo: largestDraw, Size: largestDraw})
	if err != nil {
		return 0, err
	}
	chanceToMiss := make(map[format.Entity]float64, len(examined))
	for _, neighbour := range examined {
		chanceToMiss[neighbour] = 1
	}
	for neighbour, stratum := range all.neighbours() {
		if first, wasDrawn := n.drawn[stratum]; wasDrawn {
			chanceToMiss[neighbour.Entity] *= math.Pow(1-1/first.weight, all[stratum].weight)
		}
	}
	for _, neighbour := range examined {
		if missed := chanceToMiss[neighbour]; missed < 1 {
			count += 1 / (1 - missed)
		}
	}
	return count * float64(len(n.byChance)) / float64(len(examined)), nil
}

// countByCandidates estimates the neighbours that were not met. One relationship proves that a candidate is a
// neighbour, so each round asks only for those of the candidates that are still open. Where they have too many to be
// done with by the last round, it goes on with a share of them, each of which then stands for more.
func (n *neighbourhood) countByCandidates(ctx context.Context) (count float64, err error) {
	first := archival.Draw{AllUpTo: n.candidates, Size: n.candidates}
	sample, err := n.archive.SampleNodes(ctx, n.possibleNeighbours(), first)
	if err != nil {
		return 0, err
	}
	candidates, _ := settle(sample.Drawn, n.drawn)
	weight := sample.Weight()

	for roundsLeft := candidateRounds - 1; len(candidates) > 0; roundsLeft-- {
		draw := archival.Draw{AllUpTo: 2 * roundDraw, Size: roundDraw, Seed: 1 + roundsLeft}
		if roundsLeft == 0 {
			draw.AllUpTo = largestDraw
		}
		drawn, err := n.draw(ctx, n.leadingTo(candidates), draw)
		if err != nil {
			return 0, err
		}
		open, proven := settle(candidates, drawn)
		count += weight * float64(proven)
		if roundsLeft == 0 || len(open) == 0 || drawn.isComplete() {
			break
		}

		unread, err := n.countRelationships(ctx, n.leadingTo(open))
		if err != nil {
			return 0, err
		}
		candidates = thinned(open, math.Pow(2*roundDraw/max(1, unread), 1/float64(roundsLeft)))
		weight *= float64(len(open)) / float64(len(candidates))
	}
	return count, nil
}

// possibleNeighbours selects the version that the range would show of each, and some other versions.
func (n *neighbourhood) possibleNeighbours() archival.NodeSelection {
	from := archival.NodeSelection{Range: n.selection, Stratum: archival.NotDue, AsOf: n.moment.neighboursAsOf()}
	if n.kind == format.KindNode {
		from.Stratum = archival.OtherDue
	}
	if n.withWholeContext {
		from.Moment = n.moment.ContextMoment
	}
	return from
}

// settle returns the candidates that none of the relationships brings. Of the others it counts those in the version
// that the range shows, so that a node with several versions has no greater chance to count.
func settle(candidates []format.Header, drawn drawnRelationships) (open []format.Header, proven int) {
	shown := map[format.Entity]format.Ref{}
	for neighbour := range drawn.neighbours() {
		shown[neighbour.Entity] = neighbour.Ref()
	}
	for _, candidate := range candidates {
		version, isBrought := shown[candidate.Entity]
		if !isBrought {
			open = append(open, candidate)
		} else if version == candidate.Ref() {
			proven++
		}
	}
	return open, proven
}

// endingOn selects the range's relationships of some nodes.
func (n *neighbourhood) endingOn(nodes []format.Entity) archival.RelationshipSelection {
	from := n.relationships
	for _, node := range nodes {
		from.EndingOn = append(from.EndingOn, node.ID)
	}
	return from
}

// leadingTo is endingOn for candidates, in the strata that may bring more of them.
func (n *neighbourhood) leadingTo(candidates []format.Header) archival.RelationshipSelection {
	from := n.endingOn(entitiesOf(candidates))
	from.Strata = n.incomplete
	return from
}

func (e *estimator) countRelationships(ctx context.Context, from archival.RelationshipSelection) (float64, error) {
	strata, err := e.archive.SampleRelationships(ctx, from, archival.Draw{})
	var count int64
	for _, stratum := range strata {
		count += stratum.Total
	}
	return float64(count), err
}

// thinned returns a random share of the items, and one at least. The same items give the same share.
func thinned[T any](items []T, share float64) []T {
	items = slices.Clone(items)
	random := rand.New(rand.NewPCG(uint64(len(items)), 0))
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items[:int(math.Ceil(min(1, share)*float64(len(items))))]
}
