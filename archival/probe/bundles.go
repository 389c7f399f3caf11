package probe

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

// several is the average number of relationships from which a node counts as having more than one.
const several = 1.5

// A bundle is the sampled relationships of one type and direction between the nodes of a label and those of another.
type bundle struct {
	label, other *Group
	relType      *Group
	// hop leads from the other label to this one.
	hop   config.Hop
	links []link
}

// A link is a sampled relationship, seen from one of its nodes.
type link struct {
	id, otherID int64
	node, other format.Node
	properties  format.Properties
}

// linksOf returns a type's sample, seen from the end nodes for an outgoing hop, and otherwise from the start nodes.
func linksOf(relType *Group, outgoing bool) []link {
	links := make([]link, len(relType.sample))
	for i, r := range relType.sample {
		links[i] = link{id: r.StartID, otherID: r.EndID, node: r.Start, other: r.End, properties: r.Properties}
		if outgoing {
			links[i] = link{id: r.EndID, otherID: r.StartID, node: r.End, other: r.Start, properties: r.Properties}
		}
	}
	return links
}

// makeBundles sorts the sampled relationships by label. It leaves out those within a label.
func (s *Survey) makeBundles() {
	s.bundles = map[*Group][]*bundle{}
	for _, relType := range s.Types {
		for _, outgoing := range []bool{true, false} {
			byLabels := map[[2]*Group]*bundle{}
			for _, link := range linksOf(relType, outgoing) {
				other := s.principalLabel(link.other)
				for _, label := range s.labelsOf(link.node) {
					if other == nil || slices.Contains(link.other.Labels, label.Name) {
						continue
					}
					labels := [2]*Group{label, other}
					if byLabels[labels] == nil {
						hop := config.Hop{Type: relType.Name, Outgoing: outgoing}
						byLabels[labels] = &bundle{label: label, other: other, relType: relType, hop: hop}
						s.bundles[label] = append(s.bundles[label], byLabels[labels])
					}
					byLabels[labels].links = append(byLabels[labels].links, link)
				}
			}
		}
	}
}

// labelsOf returns the labels of a node, in the order of the survey.
func (s *Survey) labelsOf(node format.Node) []*Group {
	return groupsWhere(s.Labels, func(label *Group) bool { return slices.Contains(node.Labels, label.Name) })
}

// liesWithin reports whether all nodes of a label have a larger one too, which passes a test.
func (s *Survey) liesWithin(label *Group, test func(*Group) bool) bool {
	if label.Sampled == 0 {
		return false
	}
	return slices.ContainsFunc(s.labelsOf(label.sample[0].Node), func(wider *Group) bool {
		return wider.Count > label.Count && label.sharedWith(wider) == label.Sampled && test(wider)
	})
}

// principalLabel is the one label under which a node counts as a neighbour: the largest that dates most of its nodes,
// or else the smallest. It is nil for a node without any.
func (s *Survey) principalLabel(node format.Node) (principal *Group) {
	for _, label := range s.labelsOf(node) {
		principal = label
		if label.hasTime() && !label.profile.isRare(label.startTime()) {
			break
		}
	}
	return principal
}

// size estimates the number of relationships.
func (b *bundle) size() float64 { return float64(len(b.links)) * b.relType.sampleWeight() }

// perNode and perOther estimate how many of them a node has, of the label and of the other.
func (b *bundle) perNode() float64  { return b.size() / float64(b.label.Count) }
func (b *bundle) perOther() float64 { return b.size() / float64(b.other.Count) }

// repeatedShare is the share of the links that are not the first of their node.
func (b *bundle) repeatedShare() float64 {
	nodes := map[int64]bool{}
	for _, link := range b.links {
		nodes[link.id] = true
	}
	return 1 - float64(len(nodes))/float64(len(b.links))
}

// isShared reports whether some nodes have several such relationships.
func (b *bundle) isShared() bool { return b.perNode() >= several || b.repeatedShare() > 0 }

// isOnePerNode reports whether the nodes have one such relationship by design, and not because those are rare.
func (b *bundle) isOnePerNode() bool {
	if b.perNode() >= 0.5 {
		return b.perNode() < several && b.repeatedShare() <= 0.25 // A few are held jointly.
	}
	return b.perNode() >= 0.2 && b.repeatedShare() == 0
}

// ruleOfOther returns the label whose rule would match the other nodes, or nil.
func (s *Survey) ruleOfOther(b *bundle) *Group {
	if b.other.hasRule() {
		return b.other
	}
	return s.ruleFor(b.links[0].other)
}
