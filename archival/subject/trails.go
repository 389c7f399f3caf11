package subject

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Trails are the ways that a Walk has found. Some count only if they lead on to timed data.
type Trails struct {
	// deadEnds has each beginning of a path whose last step led nowhere.
	deadEnds []Path
	// reversed has those of them whose last step would have led on in the other direction.
	reversed []Path

	visits []*visit // each comes after those that lead to it
}

// Warnings tells of the steps that led nowhere.
func (t *Trails) Warnings() (warnings []string) {
	for _, path := range t.deadEnds {
		warnings = append(warnings,
			fmt.Sprintf("the path %q reaches nothing with its last step; check that step's direction", path))
	}
	return warnings
}

// Nodes lists the subjects and each node that a way leads to, whether or not it counts.
func (t *Trails) Nodes() []format.Entity {
	nodes := map[format.Entity]bool{}
	for _, visited := range t.visits {
		nodes[visited.node] = true
	}
	return slices.Collect(maps.Keys(nodes))
}

// Bounds narrow trails to a range.
type Bounds struct {
	// Runs are those whose context counts on a path without timed data.
	Runs Span
	// Holds reports whether a path that ends with a due relationship, from near to far, ends in the range.
	Holds func(link *Link, near, far format.Entity) bool
}

// AllYears are the bounds that narrow nothing.
var AllYears = Bounds{Runs: Always, Holds: func(_ *Link, _, _ format.Entity) bool { return true }}

// Reached is what the paths of a selection reach.
type Reached struct {
	// Nodes has the subjects and the nodes on the paths, each with the runs for which it was on one.
	Nodes map[format.Entity][]Span
	// Crossed has the relationships on the paths, each with the last run for which it was on one.
	Crossed map[format.Entity]format.RunID
	// CrossesDue says that one of those is due.
	CrossesDue bool
}

// Within returns the paths that end within the bounds, with all that lies on their way.
func (t *Trails) Within(bounds Bounds) Reached {
	counts := map[*visit]bool{}
	endsPath := func(at *visit, by way) bool {
		switch {
		case by.isDue:
			return bounds.Holds(by.link, by.from.node, at.node)
		case by.link.IsDue(): // The node belongs to whoever had it when it became due.
			return false
		case at.anchor != 0:
			return counts[by.from] && at.during.Has(at.anchor)
		case by.farIsDueSince:
			return false
		}
		return counts[by.from] && at.during.Overlaps(bounds.Runs)
	}
	for _, at := range t.visits {
		counts[at] = len(at.ways) == 0 || slices.ContainsFunc(at.ways, func(by way) bool { return endsPath(at, by) })
	}

	reached := Reached{Nodes: map[format.Entity][]Span{}, Crossed: map[format.Entity]format.RunID{}}
	leadsOn := map[*visit]bool{}
	for _, at := range slices.Backward(t.visits) {
		if !counts[at] && !leadsOn[at] {
			continue
		}
		if !slices.Contains(reached.Nodes[at.node], at.during) {
			reached.Nodes[at.node] = append(reached.Nodes[at.node], at.during)
		}
		for _, by := range at.ways {
			if leadsOn[at] || endsPath(at, by) {
				leadsOn[by.from] = true
				reached.Crossed[by.link.Entity] = max(reached.Crossed[by.link.Entity], at.during.Last)
				reached.CrossesDue = reached.CrossesDue || by.isDue
			}
		}
	}
	return reached
}
