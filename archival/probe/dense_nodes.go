package probe

import (
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// denseThreshold is the number of late relationships, on average, from which the nodes of a label count as dense. A
// node in a chain of events has one.
const denseThreshold = 1.5

// doubtDenseNodes doubts the labels whose nodes go on getting relationships long after their own time, as accounts do.
// Such a node is old and yet in use.
func (s *Survey) doubtDenseNodes() {
	if s.Insights {
		return
	}
	timedLabels := groupsWhere(s.Labels, (*Group).hasTime)
	late := s.countLateRelationships(timedLabels)
	for _, label := range timedLabels {
		perNode := late[label] / float64(label.Count)
		if perNode >= denseThreshold {
			const reason = "looks like a hub: a node has about %.0f links that are much newer than its %s"
			label.setProposal(Doubtful, fmt.Sprintf(reason, perNode, label.bestTime().Property))
		} else if s.hasUnsampledType(label.Count) {
			label.doubt("may be a hub: not all relationships were looked at")
		}
	}
	doubtWiderLabels(timedLabels)
}

// hasUnsampledType reports whether a type with at least this many relationships was not sampled.
func (s *Survey) hasUnsampledType(minCount int64) bool {
	return slices.ContainsFunc(s.Types, func(relType *Group) bool {
		return relType.Proposal == NotSampled && relType.Count >= minCount
	})
}

// doubtWiderLabels doubts each label whose rule would take nodes of a doubtful label, unless it lies wholly within that
// label.
func doubtWiderLabels(labels []*Group) {
	doubtful := groupsWhere(labels, func(label *Group) bool { return label.Proposal == Doubtful })
	for _, label := range labels {
		for _, other := range doubtful {
			if label.Proposal == Archive && other.sharedWith(label) > 0 && label.sharedWith(other) < label.Sampled {
				label.doubt("its rule would also take the nodes of " + other.Name)
			}
		}
	}
}

// countLateRelationships estimates how many late relationships the nodes of each label have in all. A relationship is
// late for a node if its own time, or that of the neighbour, is much newer than the node's.
func (s *Survey) countLateRelationships(timedLabels []*Group) map[*Group]float64 {
	counts := map[*Group]float64{}
	gap := lateGap(slices.Concat(timedLabels, s.Types))
	for _, relType := range s.Types {
		countAtEnd := func(ownTime time.Time, nodeTimes, neighbourTimes map[*Group]time.Time) {
			newest := newestOf(ownTime, neighbourTimes)
			for label, nodeTime := range nodeTimes {
				if newest.Sub(nodeTime) > gap {
					counts[label] += relType.sampleWeight()
				}
			}
		}
		for _, relationship := range relType.sample {
			var ownTime time.Time
			if relType.Proposal == Archive {
				ownTime, _ = relType.bestTime().readFrom(relationship.Properties)
			}
			startTimes := timesByLabel(relationship.Start, timedLabels)
			endTimes := timesByLabel(relationship.End, timedLabels)
			countAtEnd(ownTime, startTimes, endTimes)
			countAtEnd(ownTime, endTimes, startTimes)
		}
	}
	return counts
}

// timesByLabel returns a node's time under each of its labels.
func timesByLabel(node format.Node, timedLabels []*Group) map[*Group]time.Time {
	times := map[*Group]time.Time{}
	for _, label := range timedLabels {
		if !slices.Contains(node.Labels, label.Name) {
			continue
		}
		if at, ok := label.bestTime().readFrom(node.Properties); ok {
			times[label] = at
		}
	}
	return times
}

func newestOf(first time.Time, others map[*Group]time.Time) time.Time {
	newest := first
	for _, at := range others {
		if at.After(newest) {
			newest = at
		}
	}
	return newest
}

// lateGap says how much newer "much newer" is: a tenth of the time that the data spans, but from one day to 90.
func lateGap(groups []*Group) time.Duration {
	const day = 24 * time.Hour
	var span time.Duration
	for _, group := range groupsWhere(groups, (*Group).hasTime) {
		best := group.bestTime()
		span = max(span, best.Newest.Sub(best.Oldest))
	}
	return min(max(span/10, day), 90*day)
}
