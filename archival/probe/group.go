package probe

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// A Proposal says whether a label or a type should get a rule.
type Proposal string

// The proposals.
const (
	Archive    Proposal = "archive"  // it gets a rule
	Doubtful   Proposal = "doubtful" // it has a time, but its rule should stay off until a person has looked
	Timeless   Proposal = "timeless" // no property holds a time
	Covered    Proposal = "covered"  // another rule takes it
	NotSampled Proposal = "unseen"   // there was no time to look at it
)

// A Group is what was learnt about one label or one relationship type.
type Group struct {
	Name     string   `json:"name"`
	Count    int64    `json:"count"`
	Sampled  int64    `json:"sampled"`
	Proposal Proposal `json:"verdict"`
	Reason   string   `json:"reason,omitempty"` // for any proposal but Archive
	// Times are the properties that hold a time. The first is the likeliest to say when an entity was created.
	Times      []TimeProperty `json:"times,omitempty"`
	Key        []string       `json:"key,omitempty"`
	KeyReason  string         `json:"key_reason,omitempty"` // why the key can be trusted, or why there is none
	Dependents []Dependents   `json:"dependents,omitempty"`

	sample []neo4jdb.SampledEntity
}

// Dependents are timeless nodes that each belong to one node of a label.
type Dependents struct {
	Label string     `json:"label"`
	Hop   config.Hop `json:"hop"`
}

func (g *Group) hasTime() bool { return len(g.Times) > 0 }

// bestTime is the property that the group's rule would use. The group must have a time.
func (g *Group) bestTime() TimeProperty { return g.Times[0] }

func (g *Group) setProposal(proposal Proposal, reason string) {
	g.Proposal = proposal
	g.Reason = reason
}

// doubt turns Archive into Doubtful, and leaves any other proposal as it is.
func (g *Group) doubt(reason string) {
	if g.Proposal == Archive {
		g.setProposal(Doubtful, reason)
	}
}

// countSampled counts the members of the sample that pass a test.
func (g *Group) countSampled(test func(neo4jdb.SampledEntity) bool) int64 {
	var count int64
	for _, specimen := range g.sample {
		if test(specimen) {
			count++
		}
	}
	return count
}

// allSampled reports whether every member of the sample passes a test.
func (g *Group) allSampled(test func(neo4jdb.SampledEntity) bool) bool {
	return g.countSampled(test) == g.Sampled
}

// sharedWith counts the sampled nodes that have the other label too.
func (g *Group) sharedWith(other *Group) int64 {
	return g.countSampled(func(node neo4jdb.SampledEntity) bool { return slices.Contains(node.Labels, other.Name) })
}

// sampleWeight is how many entities each member of the sample stands for.
func (g *Group) sampleWeight() float64 { return float64(g.Count) / float64(max(g.Sampled, 1)) }

// groupsWhere returns the groups that pass a test, as a new list.
func groupsWhere(groups []*Group, test func(*Group) bool) []*Group {
	var passed []*Group
	for _, group := range groups {
		if test(group) {
			passed = append(passed, group)
		}
	}
	return passed
}
