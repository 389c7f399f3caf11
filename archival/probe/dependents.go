package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/internal/words"
)

const (
	// minOwnedShare is the share of a label's nodes that must seem to have an owner. A sample only estimates it.
	minOwnedShare = 0.8
	// maxOrphanShare is the share that may really lack one. Those stay, as they would without take_along.
	maxOrphanShare = 0.05
	// minPerOwner parts lines from a one-to-one partner, which may well outlast its owner.
	minPerOwner = 1.1
)

const notCheckedDoubt = "there was no time to check all of them"

// tiesOf returns the bundles by which the nodes of a timeless label seem to have exactly one owner each.
func (s *Survey) tiesOf(label *Group) (ties []*bundle) {
	if label.Proposal != Timeless || label.Count < minEvents {
		return nil
	}
	for _, b := range s.bundles[label] {
		var owned float64 // by nodes of any label
		for _, alike := range s.bundles[label] {
			if alike.hop == b.hop {
				owned += alike.perNode()
			}
		}
		if owned > minOwnedShare && owned < 2-minOwnedShare && b.repeatedShare() <= maxOrphanShare {
			ties = append(ties, b)
		}
	}
	return ties
}

// findDependents gives each rule the timeless labels that seem to belong to its nodes. All have a doubt until
// checkDependents has run.
func (s *Survey) findDependents() {
	for _, label := range s.Labels {
		if s.liesWithin(label, func(wider *Group) bool { return len(s.tiesOf(wider)) > 0 }) {
			continue
		}
		for _, tie := range s.tiesOf(label) {
			owner := s.ruleOfOther(tie)
			if owner == nil || s.hasCloserOwner(tie) || tie.hasFewOwners() {
				continue
			}
			dependents := Dependents{Label: label.Name, Hop: tie.hop}
			dependents.Doubt = cmp.Or(s.doubtAboutOwner(tie, owner), notCheckedDoubt)
			if !slices.Contains(owner.Dependents, dependents) {
				owner.Dependents = append(owner.Dependents, dependents)
			}
		}
	}
}

// hasFewOwners reports whether the nodes of a tie hang on one or two nodes of a larger label. Those are a root or a
// container, and say nothing about the label.
func (b *bundle) hasFewOwners() bool {
	owners := map[int64]bool{}
	for _, link := range b.links {
		owners[link.otherID] = true
	}
	return len(owners) <= 2 && b.other.Count > 2
}

// hasCloserOwner reports whether the nodes of a tie have a second owner with a rule, which has fewer of them each. Only
// one may take them along, since a node that two owners share goes with neither.
func (s *Survey) hasCloserOwner(tie *bundle) bool {
	return slices.ContainsFunc(s.tiesOf(tie.label), func(rival *bundle) bool {
		isCloser := rival.perOther() >= minPerOwner && rival.perOther() < tie.perOther()
		return rival.hop != tie.hop && isCloser && s.ruleOfOther(rival) != nil
	})
}

// doubtAboutOwner says what else, besides the owner, may still need the nodes of a tie.
func (s *Survey) doubtAboutOwner(tie *bundle, owner *Group) string {
	label := tie.label
	if len(label.Secrets) > 0 {
		return "they hold a secret, which would be archived with them"
	}
	for _, b := range s.bundles[label] {
		if b.hop != tie.hop && b.isShared() && s.ruleOfOther(b) != owner && s.leadsToEvents(b) {
			return fmt.Sprintf("they are linked to %s too, and may be in use there", b.other.Name)
		}
	}
	for _, rival := range s.tiesOf(label) {
		if rival.hop != tie.hop && rival.perOther() >= several && 5*rival.perOther() < tie.perOther() {
			return fmt.Sprintf("they seem to belong to %s, which stays", rival.other.Name)
		}
	}
	return ""
}

// checkDependents replaces each doubt that only waits for a look at the whole graph.
func (s *Survey) checkDependents(ctx context.Context, db *neo4jdb.Database, owner *Group) error {
	for i, dependents := range owner.Dependents {
		if dependents.Doubt != notCheckedDoubt {
			continue
		}
		ownership, err := db.Ownership(ctx, owner.Name, dependents.Hop, dependents.Label)
		if err != nil {
			return err
		}
		owner.Dependents[i].Doubt = s.doubtAboutOwnership(owner, dependents, ownership)
	}
	// A hop takes along every timeless node that it leads to, so a doubt about one label holds for all.
	for _, doubted := range slices.Clone(owner.Dependents) {
		for i, dependents := range owner.Dependents {
			if dependents.Hop == doubted.Hop && dependents.Doubt == "" && doubted.Doubt != "" {
				owner.Dependents[i].Doubt = fmt.Sprintf("%s also leads to %s nodes", doubted.Hop.Type, doubted.Label)
			}
		}
	}
	return nil
}

// doubtAboutOwnership says why the whole graph does not bear out what the sample showed. It is empty if it does.
func (s *Survey) doubtAboutOwnership(owner *Group, dependents Dependents, ownership neo4jdb.Ownership) string {
	var owned int64
	for _, reached := range ownership.Reached {
		isDependent := slices.ContainsFunc(owner.Dependents, func(other Dependents) bool {
			return other.Hop == dependents.Hop && slices.Contains(reached.Labels, other.Label)
		})
		rule := s.ruleFor(format.Node{Labels: reached.Labels})
		switch {
		case isDependent && reached.Shared > 0:
			return "some have more than one owner"
		case isDependent:
			owned += reached.Count
		case rule == nil || rule.timeRole == ended:
			return fmt.Sprintf("%s also leads to other nodes that stay", dependents.Hop.Type)
		}
	}
	switch {
	case float64(ownership.Orphans) > maxOrphanShare*float64(ownership.Nodes):
		return words.Counted(ownership.Orphans, "node") + " of them have no owner, so they may stand on their own"
	case float64(owned) < minPerOwner*float64(ownership.Owners):
		return fmt.Sprintf("each %s has only one, which may be of use on its own", owner.Name)
	}
	return ""
}

// coverDependents gives the proposal Covered to the labels that are taken along.
func (s *Survey) coverDependents() {
	for _, owner := range s.Labels {
		for _, dependents := range owner.Dependents {
			isTakenAlong := func(node neo4jdb.SampledEntity) bool {
				return dependents.Doubt == "" && slices.Contains(node.Labels, dependents.Label)
			}
			for _, label := range s.Labels {
				if label.Proposal == Timeless && label.allSampled(isTakenAlong) {
					label.setProposal(Covered, "taken along with "+owner.Name)
				}
			}
		}
	}
}
