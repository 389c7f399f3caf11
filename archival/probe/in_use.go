package probe

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// This file finds the labels whose nodes are old and yet in use, as accounts and products are. A rule for one would do
// harm even if it deleted nothing: its newer nodes would keep their old neighbours in the source, and ranges would lack
// it as context.

const (
	// minEvents is the fewest nodes that are worth a rule. A smaller label is likelier to hold settings than events.
	minEvents = 10
	// maxBookkeeping is the most nodes of a label that may be a tool's record of itself, such as of its migrations.
	maxBookkeeping = 100
	// manyRelationships is the number from which a node is worth keeping as context, even once it has ended.
	manyRelationships = 10
)

// doubtLongLived doubts each label that the shape of the graph shows to be in use.
func (s *Survey) doubtLongLived() {
	timed := groupsWhere(s.Labels, func(label *Group) bool { return label.hasTime() && label.Proposal != Calendar })
	hubs := s.doubtHubs(timed)
	for _, label := range timed {
		if i := slices.IndexFunc(label.Secrets, isLastingSecret); i >= 0 && !label.alwaysEnds() {
			label.doubt("it holds a secret, %s, so it may be a login that is still in use", label.Secrets[i])
		}
		s.doubtIfInForce(label)
	}
	s.doubtWiderLabels()
	for _, label := range groupsWhere(timed, s.hasWidestRule) {
		s.doubtIfShared(label)
	}
	for _, label := range groupsWhere(timed, s.hasWidestRule) {
		s.doubtIfPartOfHub(label, hubs)
	}
	s.doubtWiderLabels()
}

// alwaysEnds reports whether every entity has a time at which it ends, as sessions have.
func (g *Group) alwaysEnds() bool {
	return slices.ContainsFunc(g.Times, func(t TimeProperty) bool {
		return t.meaning() == endTime && t.Readable == g.Checked
	})
}

// hasWidestRule reports whether a label has a rule, and does not lie within a larger one that has one too.
func (s *Survey) hasWidestRule(label *Group) bool {
	return label.hasRule() && !s.liesWithin(label, (*Group).hasRule)
}

// doubtHubs doubts and returns the labels whose nodes go on getting relationships long after they began. A node in a
// chain of events has one such relationship, and is no hub.
func (s *Survey) doubtHubs(timed []*Group) (hubs []*Group) {
	late := s.countLateRelationships()
	for _, label := range timed {
		if perNode := late[label] / float64(label.Count); perNode >= s.hubThreshold(label) {
			const reason = "it stays in use long after its %s: a node has about %.0f relationships that are much newer"
			label.setProposal(Doubtful, fmt.Sprintf(reason, label.startTime().Property, perNode))
			hubs = append(hubs, label)
		} else if s.hasUnsampledType(label.Count) {
			label.doubt("it may be in use, since not all relationships were looked at")
		}
	}
	return hubs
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

// doubtIfInForce doubts a label whose nodes have relationships that have not ended. Those have no time under their own
// rule, so they would go with the node.
func (s *Survey) doubtIfInForce(label *Group) {
	if label.knowsItsEnd() {
		return
	}
	for _, relType := range groupsWhere(s.Types, func(t *Group) bool { return t.hasTime() && t.timeRole == ended }) {
		end := relType.ruleTime()
		isInForce := func(link link) bool {
			_, hasEnded := end.readFrom(link.properties)
			return !hasEnded && slices.Contains(link.node.Labels, label.Name)
		}
		if slices.ContainsFunc(slices.Concat(linksOf(relType, true), linksOf(relType, false)), isInForce) {
			label.doubt("it has %s relationships without %s, which are still in force", relType.Name, end.Property)
		}
	}
}

// doubtIfShared doubts a label to which the dependents of others refer, as the lines of orders refer to a product.
func (s *Survey) doubtIfShared(label *Group) {
	for _, b := range s.bundles[label] {
		if b.perNode() < s.hubThreshold(label) || 2*b.perNode() < b.perOther() {
			continue // If any nodes are shared, it is the others.
		}
		for _, tie := range s.tiesOf(b.other) {
			// Where a node has exactly one of each label, its true owner is the one that has far fewer such nodes.
			isNoOwner := b.perOther() >= several || b.perNode() >= 2*tie.perOther()
			if owner := s.ruleOfOther(tie); owner != nil && owner != label && isNoOwner {
				label.doubt("the %s nodes of many %s nodes refer to it, so it may still be in use",
					b.other.Name, owner.Name)
			}
		}
	}
}

// doubtIfPartOfHub doubts a label of which a hub has just one node, as an account has one holder. That node is in
// use for as long as the hub is. A hub without a time is known by its many relationships to events.
func (s *Survey) doubtIfPartOfHub(label *Group, hubs []*Group) {
	if label.knowsItsEnd() {
		return
	}
	for _, hub := range s.Labels {
		var toEvents float64
		hasOne, hasMany := false, false
		for _, b := range s.bundles[hub] {
			switch {
			case s.ruleOfOther(b) != label:
				if s.leadsToEvents(b) && b.isShared() {
					toEvents += b.perNode()
				}
			case b.isOnePerNode():
				hasOne = hasOne || b.perOther() >= 0.1 // Fewer are pointers, such as to the latest event.
			default:
				hasMany = true
			}
		}
		isHub := slices.Contains(hubs, hub) || (hub.Proposal == Timeless && toEvents >= several)
		if isHub && hasOne && !hasMany {
			label.doubt("a %s has just one, which is in use for as long as that is", hub.Name)
		}
	}
}

// leadsToEvents reports whether a rule would give a time to the relationships of a bundle, or to the other nodes.
func (s *Survey) leadsToEvents(b *bundle) bool {
	hasOwnerWithRule := slices.ContainsFunc(s.tiesOf(b.other), func(tie *bundle) bool {
		return tie.other != b.label && s.ruleOfOther(tie) != nil
	})
	return b.relType.hasRule() || s.ruleOfOther(b) != nil || hasOwnerWithRule
}

// doubtWiderLabels doubts each label whose rule would take nodes of a label that should have none, unless it lies
// wholly within that label.
func (s *Survey) doubtWiderLabels() {
	spared := groupsWhere(s.Labels, func(label *Group) bool {
		return label.Proposal == Doubtful || label.Proposal == Calendar
	})
	for _, label := range s.Labels {
		for _, other := range spared {
			if label.hasRule() && other.sharedWith(label) > 0 && label.sharedWith(other) < label.Sampled {
				label.doubt("its rule would also take the nodes of %s", other.Name)
			}
		}
	}
}

// doubtIfNoStream doubts a label that does not look like a stream of events at all.
func (s *Survey) doubtIfNoStream(label *Group) {
	if !label.hasRule() || label.knowsItsEnd() {
		return
	}
	isSideline := label.Count <= maxBookkeeping && 10*label.Count <= slices.MinFunc(s.Labels, largestFirst).Count
	switch start := label.startTime(); {
	case strings.HasPrefix(label.Name, "_"):
		label.doubt("its name marks it as a tool's own, and that tool may need all of it")
	case label.Count < minEvents:
		label.doubt("it has too few nodes to tell events from settings")
	case isSideline && len(s.bundles[label]) == 0:
		label.doubt("it is small and linked to no other label, so it may be a record that a tool needs")
	case !start.hasOlder() && !isRecent(start.Newest):
		label.doubt("all were made within a day, so %s may only say when they were loaded", start.Property)
	}
}
