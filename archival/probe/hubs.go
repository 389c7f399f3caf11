package probe

import (
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// hubLinks is how many much newer links make the average node of a label a hub. A chain of events has one.
const hubLinks = 1.5

// findHubs doubts the labels whose nodes go on getting links long after their own time, as accounts do, and the
// labels whose rule would take such nodes.
func (s *Survey) findHubs() {
	if s.Insights {
		return
	}
	timed := slices.DeleteFunc(slices.Clone(s.Labels), func(g *Group) bool { return len(g.Times) == 0 })
	links := s.laterLinks(timed)
	for _, g := range timed {
		if each := links[g] / float64(g.Count); each >= hubLinks {
			g.Proposal, g.Reason = Doubtful, fmt.Sprintf("looks like a hub: a node has about %.0f links that are much newer than its %s", each, g.Times[0].Property)
		} else if slices.ContainsFunc(s.Types, func(kind *Group) bool { return kind.Proposal == NotSampled && kind.Count >= g.Count }) {
			g.doubt("may be a hub: not all relationships were looked at")
		}
	}
	doubted := slices.DeleteFunc(slices.Clone(timed), func(g *Group) bool { return g.Proposal != Doubtful })
	for _, g := range timed {
		for _, other := range doubted {
			if g.Proposal == Archive && other.sharedWith(g) > 0 && g.sharedWith(other) < g.Sampled {
				g.doubt("its rule would also take the nodes of " + other.Name)
			}
		}
	}
}

// laterLinks estimates how many relationships of each label are much newer than the node, or lead to a node that is.
func (s *Survey) laterLinks(timed []*Group) map[*Group]float64 {
	links, long := map[*Group]float64{}, longWait(slices.Concat(timed, s.Types))
	for _, kind := range s.Types {
		for _, r := range kind.sample {
			var own time.Time
			if kind.Proposal == Archive {
				own, _ = kind.Times[0].of(r.Properties)
			}
			for _, ends := range [][2]format.Node{{r.Start, r.End}, {r.End, r.Start}} {
				near, far := timesOf(ends[0], timed), timesOf(ends[1], timed)
				for g, at := range near {
					later := own.Sub(at) > long
					for _, farAt := range far {
						later = later || farAt.Sub(at) > long
					}
					if later {
						links[g] += kind.weight()
					}
				}
			}
		}
	}
	return links
}

// timesOf returns a node's time under each of its labels.
func timesOf(node format.Node, timed []*Group) map[*Group]time.Time {
	times := map[*Group]time.Time{}
	for _, g := range timed {
		if slices.Contains(node.Labels, g.Name) {
			if at, ok := g.Times[0].of(node.Properties); ok {
				times[g] = at
			}
		}
	}
	return times
}

// longWait is a quarter of a year, or a tenth of the time that a younger graph spans.
func longWait(groups []*Group) time.Duration {
	const day = 24 * time.Hour
	var span time.Duration
	for _, g := range groups {
		if len(g.Times) > 0 {
			span = max(span, g.Times[0].Newest.Sub(g.Times[0].Oldest))
		}
	}
	return min(max(span/10, day), 90*day)
}
