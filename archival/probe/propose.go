package probe

import (
	"cmp"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// InsightsLabel is the label that the default rule asks for.
const InsightsLabel = "DATA"

// propose gives each sampled group its proposal, anew from its profile. Where it is unsure it proposes no rule, since a
// rule leads to deletion. Each step builds on the proposals of those before it.
func (s *Survey) propose() {
	slices.SortFunc(s.Labels, largestFirst)
	s.proposeByTime()
	s.makeBundles()
	s.recognizeInsights()
	if !s.Insights {
		s.findStatusLabels()
		s.findCalendars()
		s.doubtLongLived()
	}
	s.resolveOverlaps()
	if !s.Insights {
		for _, label := range s.Labels {
			s.doubtIfNoStream(label)
		}
	}
	s.reviewTypes()
}

func largestFirst(a, b *Group) int {
	return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
}

// proposeByTime proposes a rule for each group that has a good time.
func (s *Survey) proposeByTime() {
	s.sync = s.findSyncJob()
	s.starts = map[*Group]TimeProperty{}
	for _, group := range s.sampledGroups() {
		group.Secrets = group.findSecrets()
		if !group.chooseTime(s.sync) {
			group.setProposal(Timeless, "it has no time")
			continue
		}
		s.starts[group] = group.startTime()
		group.setProposal(Archive, "")
		if weakness := group.weakness(); weakness != "" {
			group.setProposal(Doubtful, weakness)
		}
	}
	for _, label := range groupsWhere(s.Labels, s.hasOnlyTimesOfNarrowerLabels) {
		label.Times = nil
		label.setProposal(Timeless, "only its narrower labels have times")
		delete(s.starts, label)
	}
}

// hasOnlyTimesOfNarrowerLabels is true for a label that is on nodes of many kinds, of which some have a time.
func (s *Survey) hasOnlyTimesOfNarrowerLabels(label *Group) bool {
	if !label.hasTime() || !label.profile.isRare(label.startTime()) {
		return false
	}
	isNarrower := func(other *Group) bool { return other.Count < label.Count && other.hasTime() }
	return label.allSampled(func(node neo4jdb.SampledEntity) bool {
		hasTime := slices.ContainsFunc(node.Properties.Keys(), label.isTime)
		return !hasTime || slices.ContainsFunc(s.labelsOf(node.Node), isNarrower)
	})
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
	// The rule is the one that Insights has: the other times and the statuses are those of the tools that it read.
	data.Times = slices.Concat(data.Times[timeIndex:timeIndex+1], data.Times[:timeIndex], data.Times[timeIndex+1:])
	data.Times[0].Format = data.Times[0].reader.Format
	data.timeRole = began
	data.TimeReason = ""
	data.LastUsed = nil
	data.WithProperties = nil
	data.Unless = nil
	data.Final = nil
	for _, label := range s.Labels {
		if label == data {
			continue
		}
		if label.countSampled(isInsightsNode) > 0 {
			label.setProposal(Covered, "Insights data")
		} else {
			label.doubt("it is not Insights data, and Insights may still need it")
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
			if !label.hasRule() || !larger.hasRule() {
				continue
			}
			shared := label.sharedWith(larger)
			if shared == label.Sampled && larger.ruleServesFor(label) {
				label.setProposal(Covered, "under the rule for "+larger.Name)
			} else if shared > 0 {
				position = i
			}
		}
		ordered = slices.Insert(ordered, position, label)
	}
	s.Labels = ordered
}

// ruleServesFor reports whether the rule reads the same time as that of another label, and spares all that it would.
func (g *Group) ruleServesFor(other *Group) bool {
	containsAll := func(all, some []string) bool {
		return !slices.ContainsFunc(some, func(text string) bool { return !slices.Contains(all, text) })
	}
	for property, values := range other.Unless {
		if !containsAll(g.Unless[property], values) {
			return false
		}
	}
	return g.ruleTime().readsLike(other.ruleTime()) &&
		containsAll(g.LastUsed, other.LastUsed) &&
		containsAll(g.WithProperties, other.WithProperties) &&
		containsAll(g.WithoutLabels, other.WithoutLabels)
}

// ruleFor returns the label whose rule would match a node, or nil.
func (s *Survey) ruleFor(node format.Node) *Group {
	for _, label := range s.Labels {
		if label.hasRule() && slices.Contains(node.Labels, label.Name) {
			return label
		}
	}
	return nil
}
