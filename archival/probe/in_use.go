package probe

import (
	"slices"
	"strings"
)

// This file finds the labels whose nodes are old and yet in use, as accounts and products are. A rule for one would do
// harm even if it deleted nothing: its newer nodes would keep their old neighbours in the source, and ranges would lack
// it as context.

const (
	// minEvents is the fewest nodes that are worth a rule. A smaller label is likelier to hold settings than events.
	minEvents = 10
	// maxBookkeeping is the most nodes of a label that may be a tool's record of itself, such as of its migrations.
	maxBookkeeping = 100
)

// doubtLongLived doubts each label that the shape of the graph shows to be in use.
func (s *Survey) doubtLongLived() {
	timed := groupsWhere(s.Labels, func(label *Group) bool { return label.hasRule() || label.Proposal == Doubtful })
	hubs := s.doubtHubs(timed)
	for _, label := range timed {
		label.doubtIfCredential()
		s.doubtIfInForce(label)
	}
	s.doubtWiderLabels()
	for _, label := range groupsWhere(timed, s.hasWidestRule) {
		s.doubtIfShared(label)
	}
	for _, label := range groupsWhere(timed, s.hasWidestRule) {
		s.doubtIfPartOfHub(label, hubs)
	}
	for _, label := range groupsWhere(timed, s.hasWidestRule) {
		s.doubtIfPointedAt(label)
		s.doubtIfMadeWithParent(label)
		s.doubtIfBelongings(label)
	}
	s.doubtWiderLabels()
}

// doubtIfCredential doubts a group whose members grant access, and do not say for how long.
func (g *Group) doubtIfCredential() {
	if g.alwaysEnds() {
		return
	}
	if i := slices.IndexFunc(g.Secrets, isLastingSecret); i >= 0 {
		g.doubt("it holds a secret, %s, so it may be a login that is still in use", g.Secrets[i])
	}
	if slices.Contains([]string{"key", "credential", "secret"}, lastWordOf(g.Name)) {
		g.doubt("it seems to grant access, and may still be in use")
	}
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
	if label.Count < minEvents && label.timeRole != ended {
		label.doubt("it has too few nodes to tell events from settings")
	}
	if !label.hasRule() || label.knowsItsEnd() {
		return
	}
	isSideline := label.Count <= maxBookkeeping && 10*label.Count <= slices.MinFunc(s.Labels, largestFirst).Count
	switch start := label.startTime(); {
	case strings.HasPrefix(label.Name, "_"):
		label.doubt("its name marks it as a tool's own, and that tool may need all of it")
	case isSideline && len(s.bundles[label]) == 0:
		label.doubt("it is small and linked to no other label, so it may be a record that a tool needs")
	case !start.hasOlder() && !isRecent(start.Newest):
		label.doubt("all were made within a day, so %s may only say when they were loaded", start.Property)
	}
}
