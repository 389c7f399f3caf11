package probe

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A hub goes on getting relationships long after it began, as an account does.

// manyRelationships is the number from which a node is worth keeping as context, even once it has ended.
const manyRelationships = 10

// doubtHubs doubts and returns the labels whose nodes go on getting relationships long after they began. A node in a
// chain of events has one such relationship, and is no hub.
func (s *Survey) doubtHubs(timed []*Group) (hubs []*Group) {
	late := s.countLateRelationships()
	for _, label := range timed {
		if perNode := late[label] / float64(label.Count); perNode >= s.hubThreshold(label) {
			const reason = "it stays in use: a node has about %.0f relationships that are much newer than its %s"
			label.setProposal(Doubtful, fmt.Sprintf(reason, perNode, label.startTime().Property))
			hubs = append(hubs, label)
		} else if user := s.lateUserOf(label); user != nil {
			const reason = "it stays in use: most of the %s nodes that refer to one are much newer than its %s"
			label.setProposal(Doubtful, fmt.Sprintf(reason, user.Name, label.startTime().Property))
			hubs = append(hubs, label)
		} else if s.hasUnsampledType(label.Count) {
			label.doubt("it may be in use, since not all relationships were looked at")
		}
	}
	return hubs
}

// lateUserOf returns a label whose nodes mostly come long after those of this one to which they refer, as loans do
// after a book was bought. That shows a catalogue of which only a part is in demand. Comments come soon after a post.
func (s *Survey) lateUserOf(label *Group) *Group {
	if s.hubThreshold(label) > several {
		return nil
	}
	gap := s.lateGap()
	for _, b := range s.bundles[label] {
		late := 0
		for _, link := range b.links {
			began := s.startOf(label, link.node.Properties)
			if !began.IsZero() && s.startOf(b.other, link.other.Properties).Sub(began) > gap {
				late++
			}
		}
		if late >= minEvents && 2*late > len(b.links) && b.isShared() && b.other.Proposal != Calendar {
			return b.other
		}
	}
	return nil
}

// hubThreshold is the number of relationships from which the nodes of a label count as hubs.
func (s *Survey) hubThreshold(label *Group) float64 {
	switch {
	case s.sync.renews(label.profile, label.ruleTime()):
		return math.Inf(1) // The job says which hubs are gone.
	case label.hasClearEnd():
		return manyRelationships
	}
	return several
}

// hasUnsampledType reports whether a type with at least this many relationships was not sampled.
func (s *Survey) hasUnsampledType(minCount int64) bool {
	return slices.ContainsFunc(s.Types, func(relType *Group) bool {
		return relType.Proposal == NotSampled && relType.Count >= minCount
	})
}

// countLateRelationships estimates how many late relationships the nodes of each label have in all. A relationship is
// late for a node if it, or the neighbour, began much later than the node.
func (s *Survey) countLateRelationships() map[*Group]float64 {
	counts := map[*Group]float64{}
	gap := s.lateGap()
	for _, relType := range s.Types {
		for _, link := range slices.Concat(linksOf(relType, true), linksOf(relType, false)) {
			newest := s.startOf(relType, link.properties)
			for _, label := range s.labelsOf(link.other) {
				if at := s.startOf(label, link.other.Properties); at.After(newest) && label.Proposal != Calendar {
					newest = at
				}
			}
			for _, label := range s.labelsOf(link.node) {
				if at := s.startOf(label, link.node.Properties); !at.IsZero() && newest.Sub(at) > gap {
					counts[label] += relType.sampleWeight()
				}
			}
		}
	}
	return counts
}

// startOf returns when a member of a group began, or zero.
func (s *Survey) startOf(group *Group, properties format.Properties) time.Time {
	start, hasTime := s.starts[group]
	if !hasTime {
		return time.Time{}
	}
	at, _ := start.readFrom(properties)
	return at
}

// lateGap says how much newer "much newer" is: a tenth of the time that the data spans, but from one day to 90.
func (s *Survey) lateGap() time.Duration {
	var span time.Duration
	for _, start := range s.starts {
		span = max(span, start.Newest.Sub(start.Oldest))
	}
	return min(max(span/10, day), 90*day)
}
