package probe

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// reviewTypes withdraws the rule of a type whose relationships go with their nodes anyway, or do not look like events.
func (s *Survey) reviewTypes() {
	for _, relType := range s.Types {
		relType.doubtIfCredential()
		switch {
		case relType.Proposal == NotSampled:
		case relType.hasRule() && relType.timeRole == renewed: // It can be gone while both of its nodes stay.
		case relType.allSampled(s.hasEndWithRule):
			// Without a time of its own, a new relationship would not keep the old node that it touches.
			if !relType.hasRule() || !s.comesLate(relType) || s.isAtMostOnePerNode(relType) {
				relType.setProposal(Covered, "archived with their nodes")
			}
		case !relType.hasRule() || relType.knowsItsEnd():
		case s.isAtMostOnePerNode(relType):
			relType.doubt("a node has at most one, so it may be a lasting link and not an event")
		case relType.isChecked && !relType.repeats() && !relType.hasMeasure():
			relType.doubt("it does not recur between two nodes, and it records no amount, so it may be a lasting link")
		}
	}
}

func (s *Survey) hasEndWithRule(relationship neo4jdb.SampledEntity) bool {
	return s.ruleFor(relationship.Start) != nil || s.ruleFor(relationship.End) != nil
}

// comesLate reports whether some relationship has a time that is much later than the beginning of both of its nodes.
func (s *Survey) comesLate(relType *Group) bool {
	gap := s.lateGap()
	return slices.ContainsFunc(relType.sample, func(r neo4jdb.SampledEntity) bool {
		for _, t := range relType.Times {
			at, readable := t.readFrom(r.Properties)
			isLateFor := func(node format.Node) bool {
				label := s.ruleFor(node)
				return label == nil || (label.timeRole == began && at.Sub(s.startOf(label, node.Properties)) > gap)
			}
			if readable && isLateFor(r.Start) && isLateFor(r.End) {
				return true
			}
		}
		return false
	})
}

// isAtMostOnePerNode compares the size of a type with that of the labels at the ends of one of its relationships.
func (s *Survey) isAtMostOnePerNode(relType *Group) bool {
	example := relType.sample[0]
	return relType.Count <= max(s.smallestLabelSize(example.Start), s.smallestLabelSize(example.End))
}

// smallestLabelSize returns the number of nodes of the smallest label that a node has, or zero if it has none.
func (s *Survey) smallestLabelSize(node format.Node) (size int64) {
	for _, label := range s.labelsOf(node) {
		if size == 0 || label.Count < size {
			size = label.Count
		}
	}
	return size
}

// repeats reports whether two nodes often have several such relationships, and more than one of each kind, such as for
// reading and for writing.
func (g *Group) repeats() bool {
	kinds := 1
	for _, values := range g.values {
		if distinct := countDistinctNames(values); distinct <= maxStatuses && 2*distinct <= len(values) {
			kinds = max(kinds, distinct)
		}
	}
	return g.repetition.Average >= 1.05 && g.repetition.Most > int64(kinds)
}

// hasMeasure reports whether the relationships record a number that varies, as a payment records its amount. Under a
// time that only says when one was created, that may be a position or a weight, so it takes many different values.
func (g *Group) hasMeasure() bool {
	needed := 3
	if g.startTime().meaning() == creationTime {
		needed = 50
	}
	for property, values := range g.values {
		distinct := map[any]bool{}
		for _, value := range values {
			switch value.(type) {
			case int64, float64:
				distinct[value] = true
			}
		}
		_, isIdentifier := keyRank(g.Name, property)
		if len(distinct) >= needed && !isIdentifier && !g.isTime(property) {
			return true
		}
	}
	return false
}
