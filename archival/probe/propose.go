package probe

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// InsightsLabel is the label that the default rule asks for.
const InsightsLabel = "DATA"

// propose gives each sampled group its proposal. Where it is unsure it proposes no rule, since a rule leads to
// deletion. Each step builds on the proposals of those before it.
func (s *Survey) propose() {
	s.proposeByTime()
	s.recognizeInsights()
	s.doubtDenseNodes()
	s.resolveOverlaps()
	s.reviewTypes()
	s.findDependents()
}

// proposeByTime proposes a rule for each group that has a good time.
func (s *Survey) proposeByTime() {
	for _, group := range groupsWhere(slices.Concat(s.Labels, s.Types), (*Group).hasTime) {
		if weakness := group.weakness(); weakness != "" {
			group.setProposal(Doubtful, weakness)
		} else {
			group.setProposal(Archive, "")
		}
	}
}

// weakness says why a group's best time is not good enough for a rule. It is empty if the time is good.
func (g *Group) weakness() string {
	best := g.bestTime()
	switch {
	case g.Name == config.AnyLabel || best.Property == "":
		return "a rule cannot name it, and this one would match something else"
	case 2*best.Readable < g.Sampled:
		return "most have no " + best.Property
	case meaningOf(best.Property) == startOfLongLife:
		return "looks like a hub: " + best.Property + " dates something that stays in use"
	case hasWord(best.Property, "updated", "update", "modified", "changed", "edited", "synced", "last"):
		return best.Property + " dates a change, and what has not changed may still be in use"
	case best.OtherFormat != "":
		return "the format could also be " + best.OtherFormat + ", so check which is right"
	case best.numbers > 0 && meaningOf(best.Property) == unknownMeaning:
		return best.Property + " reads as a time, but may be another number"
	}
	return ""
}

// recognizeInsights lets the default rule stand for all four labels of an Insights node, if at least half of the DATA
// nodes are such nodes.
func (s *Survey) recognizeInsights() {
	dataIndex := slices.IndexFunc(s.Labels, func(label *Group) bool { return label.Name == InsightsLabel })
	if dataIndex < 0 {
		return
	}
	data := s.Labels[dataIndex]
	defaultRule := config.Default().Archive.Rules[0]
	timeIndex := slices.IndexFunc(data.Times, func(t TimeProperty) bool { return t.Property == defaultRule.Time })
	if timeIndex < 0 || 2*data.countSampled(isInsightsNode) < data.Sampled {
		return
	}
	s.Insights = true
	data.setProposal(Archive, "")
	// The default rule's time moves to the front.
	data.Times = slices.Concat(data.Times[timeIndex:timeIndex+1], data.Times[:timeIndex], data.Times[timeIndex+1:])
	for _, label := range s.Labels {
		if label == data {
			continue
		}
		if label.countSampled(isInsightsNode) > 0 {
			label.setProposal(Covered, "Insights data")
		} else {
			label.doubt("not Insights data, and Insights may still need it")
		}
	}
}

func isInsightsNode(node neo4jdb.SampledEntity) bool {
	return slices.Contains(node.Labels, InsightsLabel) && node.Properties.Get("toolName") != nil
}

// resolveOverlaps deals with labels that share nodes. It drops the rule of a label whose nodes a larger label dates in
// the same way. It moves any other rule before those that would take its nodes, since the first rule that matches wins.
func (s *Survey) resolveOverlaps() {
	var ordered []*Group
	for _, label := range s.Labels {
		position := len(ordered)
		for i, larger := range slices.Backward(ordered) {
			if label.Proposal != Archive || larger.Proposal != Archive {
				continue
			}
			shared := label.sharedWith(larger)
			if shared == label.Sampled && label.bestTime().readsLike(larger.bestTime()) {
				label.setProposal(Covered, "under the rule for "+larger.Name)
			} else if shared > 0 {
				position = i
			}
		}
		ordered = slices.Insert(ordered, position, label)
	}
	s.Labels = ordered
}

// reviewTypes withdraws the rule of a type whose relationships go with their nodes anyway, or do not look like events.
func (s *Survey) reviewTypes() {
	for _, relType := range s.Types {
		switch {
		case relType.Proposal != NotSampled && relType.allSampled(s.hasArchivedEnd):
			relType.setProposal(Covered, "archived with their nodes")
		case relType.Proposal == Archive && s.isAtMostOnePerNode(relType):
			relType.doubt("looks like a lasting link and not an event: there is at most one for each node")
		}
	}
}

func (s *Survey) hasArchivedEnd(relationship neo4jdb.SampledEntity) bool {
	return s.ruleFor(relationship.Start) != nil || s.ruleFor(relationship.End) != nil
}

// isAtMostOnePerNode compares the size of a type with that of the labels at the ends of one of its relationships.
func (s *Survey) isAtMostOnePerNode(relType *Group) bool {
	example := relType.sample[0]
	return relType.Count <= max(s.smallestLabelSize(example.Start), s.smallestLabelSize(example.End))
}

// ruleFor returns the label whose rule would match a node, or nil.
func (s *Survey) ruleFor(node format.Node) *Group {
	for _, label := range s.Labels {
		if label.Proposal == Archive && slices.Contains(node.Labels, label.Name) {
			return label
		}
	}
	return nil
}

// smallestLabelSize returns the number of nodes of the smallest label that a node has, or zero if it has none.
func (s *Survey) smallestLabelSize(node format.Node) int64 {
	var size int64
	for _, label := range s.Labels {
		if slices.Contains(node.Labels, label.Name) && (size == 0 || label.Count < size) {
			size = label.Count
		}
	}
	return size
}
