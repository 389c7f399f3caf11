package probe

import (
	"fmt"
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
	Calendar   Proposal = "calendar" // its nodes stand for days or other periods, and date other nodes
	Timeless   Proposal = "timeless" // no property holds a time
	Covered    Proposal = "covered"  // another rule takes it
	NotSampled Proposal = "unseen"   // there was no time to look at it
)

// A Group is what was learnt about one label or one relationship type.
type Group struct {
	Name    string `json:"name"`
	Count   int64  `json:"count"`
	Sampled int64  `json:"sampled"`
	// Checked is how many entities the times were read on. That is all of them for the proposal Archive.
	Checked  int64    `json:"checked"`
	Proposal Proposal `json:"verdict"`
	Reason   string   `json:"reason,omitempty"` // for any proposal but Archive

	// Times are the properties that hold a time. The first is that of the rule.
	Times []TimeProperty `json:"times,omitempty"`
	// TimeReason says why the rule does not go by the time at which an entity began.
	TimeReason string   `json:"time_reason,omitempty"`
	LastUsed   []string `json:"last_used,omitempty"`
	// WithProperties are the times of steps that complete an entity, such as its payment.
	WithProperties []string            `json:"with_properties,omitempty"`
	WithoutLabels  []string            `json:"without_labels,omitempty"`
	Unless         map[string][]string `json:"unless,omitempty"`
	// Final has the other values of each status, with which an old entity is due.
	Final      map[string][]string `json:"final,omitempty"`
	Dependents []Dependents        `json:"dependents,omitempty"`

	Key       []string `json:"key,omitempty"`
	KeyReason string   `json:"key_reason,omitempty"` // why the key can be trusted, or why there is none
	// Secrets are the properties that look like passwords or tokens.
	Secrets []string `json:"secrets,omitempty"`

	population neo4jdb.Population
	sample     []neo4jdb.SampledEntity
	// values has those of the sample by property, and a few of each property that the sample lacks.
	values map[string][]any
	// knowsAllProperties says that values lacks none. isChecked says that profile is of the whole group too.
	knowsAllProperties, isChecked bool
	profile                       *profile
	// timeRole is that of the rule's time.
	timeRole timeRole
	// repetition is known for a type that is checked.
	repetition neo4jdb.Repetition
}

// Dependents are timeless nodes that seem to belong each to one node of a label.
type Dependents struct {
	Label string     `json:"label"`
	Hop   config.Hop `json:"hop"`
	// Doubt says why they should not be taken along until a person has looked. It is empty if they should.
	Doubt string `json:"doubt,omitempty"`
}

func (g *Group) isType() bool { return g.population.Type != "" }

// Noun is "node" or "relationship".
func (g *Group) Noun() string {
	if g.isType() {
		return "relationship"
	}
	return "node"
}

func (g *Group) hasTime() bool { return len(g.Times) > 0 }

// isTime reports whether a property is among the Times.
func (g *Group) isTime(property string) bool {
	return slices.ContainsFunc(g.Times, func(t TimeProperty) bool { return t.Property == property })
}

func (g *Group) hasRule() bool { return g.Proposal == Archive }

// ruleTime is the property that the group's rule would use. The group must have a time.
func (g *Group) ruleTime() TimeProperty { return g.Times[0] }

// startTime is the property that says best when an entity began. The group must have a time.
func (g *Group) startTime() TimeProperty { return g.profile.times[g.profile.start()] }

func (g *Group) setProposal(proposal Proposal, reason string) {
	g.Proposal = proposal
	g.Reason = reason
}

// doubt turns Archive into Doubtful, and leaves any other proposal as it is.
func (g *Group) doubt(reason string, args ...any) {
	if g.hasRule() {
		g.setProposal(Doubtful, fmt.Sprintf(reason, args...))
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
