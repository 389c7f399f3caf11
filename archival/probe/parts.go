package probe

import (
	"slices"
	"time"
)

// The labels in this file get no new relationships themselves. They are in use because other nodes are, which refer to
// them or consist of them.

// minPartShare is the share of a label that must be parts of other nodes. Fewer are pointers, as to the latest event.
const minPartShare = 0.1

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
				hasOne = hasOne || b.perOther() >= minPartShare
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

// doubtIfPointedAt doubts a label of which a node that stays has several, and singles one out, as a page does with its
// current version. No rule can spare just that one.
func (s *Survey) doubtIfPointedAt(label *Group) {
	if label.knowsItsEnd() {
		return
	}
	leadsElsewhere := func(b *bundle) bool { return s.ruleOfOther(b) != label }
	for _, holder := range s.Labels {
		toLabel := slices.DeleteFunc(slices.Clone(s.bundles[holder]), leadsElsewhere)
		if len(toLabel) == 0 || s.ruleFor(holder.sample[0].Node) != nil {
			continue
		}
		hasSeveral := slices.ContainsFunc(toLabel, func(b *bundle) bool { return b.perNode() >= several })
		for _, b := range toLabel {
			isPointer := b.isOnePerNode() && b.repeatedShare() == 0 && b.perOther() >= minPartShare
			if isPointer && hasSeveral {
				label.doubt("a %s singles one out by %s, which may be in use at any age", holder.Name, b.relType.Name)
			}
		}
	}
}

// doubtIfMadeWithParent doubts a label whose nodes were made together with a node that stays, as the columns of a table
// are. Events come one by one.
func (s *Survey) doubtIfMadeWithParent(label *Group) {
	if label.knowsItsEnd() || label.startTime().meaning() != creationTime {
		return
	}
	for _, b := range s.bundles[label] {
		if s.hasStayingParent(b) && s.areMadeTogether(b) {
			label.doubt("its nodes were made together, as parts of a %s, which stays", b.other.Name)
		}
	}
}

// areMadeTogether reports whether nearly all nodes of a bundle began within a minute of their parent or, if that has no
// time, of their siblings.
func (s *Survey) areMadeTogether(b *bundle) bool {
	var compared, together int
	firstChild := map[int64]time.Time{}
	for _, link := range b.links {
		at := s.startOf(b.label, link.node.Properties)
		reference := s.startOf(b.other, link.other.Properties)
		if reference.IsZero() {
			reference = firstChild[link.otherID]
			firstChild[link.otherID] = at
		}
		if !reference.IsZero() {
			compared++
			if at.Sub(reference).Abs() < time.Minute {
				together++
			}
		}
	}
	return compared >= minEvents && 10*together >= 9*compared
}

// maxBelongings is the average number of records of one kind that a node keeps, such as addresses. Events pile up.
const maxBelongings = 3

// doubtIfBelongings doubts a label of which a node that stays has only a few, with no other link and no sign of when
// they were last used. Such a label does not outgrow its parent, so little is gained by a rule.
func (s *Survey) doubtIfBelongings(label *Group) {
	start := label.startTime()
	onlySaysWhenStored := start.meaning() == creationTime && !hasWord(start.Property, happeningWords...)
	if !onlySaysWhenStored || label.knowsItsEnd() || len(label.LastUsed) > 0 || len(s.bundles[label]) != 1 {
		return
	}
	b := s.bundles[label][0]
	if s.hasStayingParent(b) && b.perOther() < maxBelongings {
		label.doubt("a %s has only a few, so they may be lasting records, as addresses are", b.other.Name)
	}
}

// hasStayingParent reports whether each node of a bundle has just one of the other label, which has no rule.
func (s *Survey) hasStayingParent(b *bundle) bool {
	return !b.isShared() && b.perNode() > minOwnedShare && b.other.Proposal != Calendar && s.ruleOfOther(b) == nil
}
