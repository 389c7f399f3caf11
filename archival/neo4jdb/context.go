package neo4jdb

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

// A ContextRound is a part of the context that is read in one scan of the nodes and one of the relationships. The
// context takes several, since each can come upon label sets that were not known to be linked.
type ContextRound struct {
	// Sets are the label sets whose timeless nodes the round reads. Done are those of earlier rounds.
	Sets     format.LabelSets `json:"sets,omitzero"`
	Done     format.LabelSets `json:"done,omitzero"`
	LeaveOut config.LeaveOut  `json:"-"`
}

// HoldsNode reports whether a node is one of the round's.
func (c ContextRound) HoldsNode(node *Node) bool {
	return node.Time.State == Timeless && c.Sets.Has(node.Labels) && !c.LeaveOut.HasAny(node.Labels...)
}

// HoldsRelationship reports whether a relationship is context, ends on a node of this round, and on none of an earlier
// one. It must have been read WithEndTimes and WithEndLabels.
func (c ContextRound) HoldsRelationship(r *Relationship) bool {
	start, end := r.Start.Labels, r.End.Labels
	isInRound := c.Sets.Has(start) || c.Sets.Has(end)
	wasRead := c.Done.Has(start) || c.Done.Has(end)
	return r.CanBeContext(c.LeaveOut) && isInRound && !wasRead
}

// CanBeContext reports whether the relationship and its ends are timeless, and none of them is left out. It must have
// been read WithEndTimes and WithEndLabels.
func (r *Relationship) CanBeContext(leaveOut config.LeaveOut) bool {
	return r.Time.State == Timeless && !leaveOut.HasAny(r.Type) &&
		r.Start.CanBeContext(leaveOut) && r.End.CanBeContext(leaveOut)
}

// CanBeContext reports whether the node is timeless, and not left out.
func (e End) CanBeContext(leaveOut config.LeaveOut) bool {
	return e.Time.State == Timeless && !leaveOut.HasAny(e.Labels...) && !slices.ContainsFunc(e.Labels, IsOwnLabel)
}

// OnlyContext returns a Selection whose windows have the nodes and the relationships of a round, and perhaps others.
func (s *Selection) OnlyContext(round ContextRound) *Selection {
	only := *s
	only.values = maps.Clone(s.values)
	only.nodeFilter = only.mayBeInRound("n", round)
	only.nodeTextLooksNotDue = "false"
	only.relationshipFilter = only.relationshipMayBeInRound(round)
	return &only
}

// AlsoContext returns a Selection whose windows of relationships also have those of a round.
func (s *Selection) AlsoContext(round ContextRound) *Selection {
	if round.Sets.IsZero() {
		return s
	}
	both := s.OnlyContext(round)
	both.relationshipFilter = s.relationshipFilter + " OR " + both.relationshipFilter
	return both
}

// mayBeInRound is true for the round's nodes, and for some others. A CASE makes the server try the cheap tests first.
func (s *Selection) mayBeInRound(variable string, round ContextRound) string {
	return fmt.Sprintf("CASE WHEN %s THEN false WHEN %s THEN %s ELSE false END",
		s.nodeClauses.hasTime(variable), s.hasOnlyLabelsOf(variable, round.Sets), s.isNoDependent(variable))
}

func (s *Selection) relationshipMayBeInRound(round ContextRound) string {
	excluded := s.nodeClauses.hasTime("a") + " OR " + s.nodeClauses.hasTime("b") + " OR " +
		s.relationshipClauses.hasTime("r")
	if len(round.LeaveOut) > 0 {
		excluded += " OR type(r) IN " + s.parameter([]string(round.LeaveOut))
	}
	inRound := s.hasOnlyLabelsOf("a", round.Sets) + " OR " + s.hasOnlyLabelsOf("b", round.Sets)
	return fmt.Sprintf("CASE WHEN %s THEN false WHEN %s THEN %s AND %s ELSE false END",
		excluded, inRound, s.isNoDependent("a"), s.isNoDependent("b"))
}

// hasOnlyLabelsOf is true for a node with one of the sets, and for one with another mix of their labels.
func (s *Selection) hasOnlyLabelsOf(variable string, sets format.LabelSets) string {
	labels := slices.Compact(slices.Sorted(slices.Values(slices.Concat(sets.List()...))))
	test := fmt.Sprintf("all(l IN labels(%s) WHERE l IN %s)", variable, s.parameter(append([]string{}, labels...)))
	if !sets.Has(nil) {
		test += " AND labels(" + variable + ") <> []"
	}
	return "(" + test + ")"
}

// isNoDependent is false only for a node that certainly takes its time from an owner.
func (s *Selection) isNoDependent(variable string) string {
	if len(s.hops) == 0 {
		return "true"
	}
	var owning []any // pairs of a matchCode and the index of a hop of that rule
	for ruleIndex, rule := range s.rules {
		for _, hop := range rule.TakeAlong {
			for status := range matchStatus(statusCount) {
				owning = append(owning, []any{int64(newMatchCode(ruleIndex, status)), slices.Index(s.hops, hop)})
			}
		}
	}
	hasSoleOwner := "size(c) = 1 AND c[0][2] IS NOT NULL AND [c[0][1], c[0][3]] IN " + s.parameter(owning)
	return fmt.Sprintf("NOT coalesce(any(c IN [%s] WHERE %s), false)", s.ownerCandidatesColumn(variable), hasSoleOwner)
}
