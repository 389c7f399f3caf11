package probe

import (
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/config"
)

// A sample only estimates how many relationships there are for each dependent. Between these bounds it counts as one.
const (
	minPerDependent = 0.8
	maxPerDependent = 1.2
)

// findDependents notes the timeless labels of which each node has one relationship of some type to an archived node.
func (s *Survey) findDependents() {
	for _, relType := range s.Types {
		for _, label := range s.Labels {
			if label.Proposal == Timeless {
				s.noteIfDependent(label, relType, config.Hop{Type: relType.Name, Outgoing: true})
				s.noteIfDependent(label, relType, config.Hop{Type: relType.Name, Outgoing: false})
			}
		}
	}
}

// noteIfDependent adds a label to the Dependents of another, if the hop leads to each of its nodes exactly once, and
// always from a node of that other label.
func (s *Survey) noteIfDependent(label, relType *Group, hop config.Hop) {
	var owner *Group
	reached := map[int64]bool{}
	for _, relationship := range relType.sample {
		from, to := relationship.Start, relationship.End
		toID := relationship.EndID
		if !hop.Outgoing {
			from, to = to, from
			toID = relationship.StartID
		}
		if !slices.Contains(to.Labels, label.Name) {
			continue
		}
		candidate := s.ruleFor(from)
		if candidate == nil || reached[toID] || (owner != nil && candidate != owner) {
			return
		}
		owner = candidate
		reached[toID] = true
	}
	perNode := float64(len(reached)) * relType.sampleWeight() / float64(label.Count)
	if perNode > minPerDependent && perNode < maxPerDependent {
		owner.Dependents = append(owner.Dependents, Dependents{Label: label.Name, Hop: hop})
		label.Reason = fmt.Sprintf("each belongs to one %s; see take_along", owner.Name)
	}
}
