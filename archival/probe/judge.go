package probe

import (
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// InsightsLabel is the label that the default rule asks for.
const InsightsLabel = "DATA"

// judge gives each group its verdict. Where it is unsure it proposes no rule, since a rule leads to deletion.
func (s *Survey) judge() {
	for _, g := range slices.Concat(s.Labels, s.Types) {
		if len(g.Times) > 0 {
			g.Proposal, g.Reason = Archive, ""
			g.doubt(g.weakness())
		}
	}
	s.recognizeInsights()
	s.findHubs()
	s.mergeOverlaps()
	for _, kind := range s.Types {
		if kind.Proposal != NotSampled && kind.all(func(r neo4jdb.Specimen) bool { return s.ruleFor(r.Start) != nil || s.ruleFor(r.End) != nil }) {
			kind.Proposal, kind.Reason = Covered, "archived with their nodes"
		} else if kind.Proposal == Archive && kind.Count <= max(s.peers(kind.sample[0].Start), s.peers(kind.sample[0].End)) {
			kind.doubt("looks like a lasting link and not an event: there is at most one for each node")
		}
	}
	s.findDependents()
}

func (g *Group) doubt(reason string) {
	if reason != "" && g.Proposal == Archive {
		g.Proposal, g.Reason = Doubtful, reason
	}
}

func (g *Group) count(holds func(neo4jdb.Specimen) bool) (n int64) {
	for _, specimen := range g.sample {
		if holds(specimen) {
			n++
		}
	}
	return n
}

func (g *Group) all(holds func(neo4jdb.Specimen) bool) bool { return g.count(holds) == g.Sampled }

// weakness says why a group's best time is not good enough, if it is not.
func (g *Group) weakness() string {
	switch t := g.Times[0]; {
	case g.Name == config.AnyLabel || t.Property == "":
		return "a rule cannot name it, and this one would match something else"
	case 2*t.Readable < g.Sampled:
		return "most have no " + t.Property
	case meaningOf(t.Property) == lifelong:
		return "looks like a hub: " + t.Property + " dates something that stays in use"
	case hasWord(t.Property, "updated", "update", "modified", "changed", "edited", "synced", "last"):
		return t.Property + " dates a change, and what has not changed may still be in use"
	case t.OtherFormat != "":
		return "the format could also be " + t.OtherFormat + ", so check which is right"
	case t.numbers > 0 && meaningOf(t.Property) == unsaid:
		return t.Property + " reads as a time, but may be another number"
	}
	return ""
}

// recognizeInsights lets one rule stand for the four labels of an Insights node.
func (s *Survey) recognizeInsights() {
	i := slices.IndexFunc(s.Labels, func(g *Group) bool { return g.Name == InsightsLabel })
	if i < 0 {
		return
	}
	data, rule := s.Labels[i], config.Default().Archive.Rules[0]
	at := slices.IndexFunc(data.Times, func(t TimeProperty) bool { return t.Property == rule.Time })
	if at < 0 || 2*data.count(func(n neo4jdb.Specimen) bool { return isInsights(n.Node) }) < data.Sampled {
		return
	}
	s.Insights, data.Proposal, data.Reason = true, Archive, ""
	data.Times = slices.Concat(data.Times[at:at+1], data.Times[:at], data.Times[at+1:])
	for _, g := range s.Labels {
		if n := g.count(func(n neo4jdb.Specimen) bool { return isInsights(n.Node) }); g != data && n > 0 {
			g.Proposal, g.Reason = Covered, "Insights data"
		} else if g != data {
			g.doubt("not Insights data, and Insights may still need it")
		}
	}
}

func isInsights(node format.Node) bool {
	return slices.Contains(node.Labels, InsightsLabel) && node.Properties.Get("toolName") != nil
}

// mergeOverlaps drops the rule of a label whose nodes a larger label dates in the same way, and moves any other rule
// before those that would take its nodes.
func (s *Survey) mergeOverlaps() {
	var ordered []*Group
	for _, g := range s.Labels {
		place := len(ordered)
		for i, wider := range slices.Backward(ordered) {
			if g.Proposal != Archive || wider.Proposal != Archive {
				continue
			}
			shared, t, other := g.sharedWith(wider), g.Times[0], wider.Times[0]
			if shared == g.Sampled && t.Property == other.Property && t.Format == other.Format && t.Unit == other.Unit {
				g.Proposal, g.Reason = Covered, "under the rule for "+wider.Name
			} else if shared > 0 {
				place = i
			}
		}
		ordered = slices.Insert(ordered, place, g)
	}
	s.Labels = ordered
}

// sharedWith counts the sampled nodes that have the other label too.
func (g *Group) sharedWith(other *Group) int64 {
	return g.count(func(n neo4jdb.Specimen) bool { return slices.Contains(n.Labels, other.Name) })
}

// ruleFor returns the label whose rule would match a node.
func (s *Survey) ruleFor(node format.Node) *Group {
	for _, g := range s.Labels {
		if g.Proposal == Archive && slices.Contains(node.Labels, g.Name) {
			return g
		}
	}
	return nil
}

// peers is the size of a node's narrowest label.
func (s *Survey) peers(node format.Node) (count int64) {
	for _, g := range s.Labels {
		if slices.Contains(node.Labels, g.Name) && (count == 0 || g.Count < count) {
			count = g.Count
		}
	}
	return count
}

// findDependents notes the timeless labels of which each node has one relationship of some type to an archived node.
func (s *Survey) findDependents() {
	for _, kind := range s.Types {
		for _, dependent := range s.Labels {
			if dependent.Proposal == Timeless {
				s.findOwner(dependent, kind, true)
				s.findOwner(dependent, kind, false)
			}
		}
	}
}

func (s *Survey) findOwner(dependent, kind *Group, outgoing bool) {
	var owner *Group
	seen := map[int64]bool{}
	for _, r := range kind.sample {
		near, far, id := r.Start, r.End, r.EndID
		if !outgoing {
			near, far, id = r.End, r.Start, r.StartID
		}
		if !slices.Contains(far.Labels, dependent.Name) {
			continue
		}
		rule := s.ruleFor(near)
		if rule == nil || seen[id] || owner != nil && rule != owner {
			return
		}
		owner, seen[id] = rule, true
	}
	if each := float64(len(seen)) * kind.weight() / float64(dependent.Count); each > 0.8 && each < 1.2 {
		owner.Dependents = append(owner.Dependents, Dependents{dependent.Name, config.Hop{Type: kind.Name, Outgoing: outgoing}})
		dependent.Reason = fmt.Sprintf("each belongs to one %s; see take_along", owner.Name)
	}
}

// weight is how many entities each of the sample stands for.
func (g *Group) weight() float64 { return float64(g.Count) / float64(max(g.Sampled, 1)) }
