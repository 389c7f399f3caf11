package plan

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// newlyTimed counts what has a time by a rule that is new since the last run, and has a label or a type of that run's
// context.
type newlyTimed struct {
	last *runs.Report // the latest that stored the context; nil if there is none
	// byNewRule is certain. A report does not record take_along, so takenAlong has the dependents under an old rule, of
	// labels of which the last run took none along.
	byNewRule, takenAlong runs.Breakdown
}

func (n *newlyTimed) addNode(node *neo4jdb.Node) {
	if n.last == nil {
		return
	}
	wasContext := func(label string) bool { return n.last.Context.Labels[label] > 0 }
	labels := append([]string{node.Label}, node.Labels...)
	i := slices.IndexFunc(labels, wasContext)
	if i < 0 {
		return
	}
	key := format.IndexKey{Kind: format.KindNode, Name: labels[i]}
	switch {
	case n.isByNewRule(node.Time):
		n.byNewRule.Count(key, 1)
	case node.Time.Dependent && n.last.Labels[node.Label] == nil:
		n.takenAlong.Count(key, 1)
	}
}

func (n *newlyTimed) addRelationship(relationship *neo4jdb.Relationship) {
	if n.last != nil && n.last.Context.Types[relationship.Type] > 0 && n.isByNewRule(relationship.Time) {
		n.byNewRule.Count(relationship.IndexKey(), 1)
	}
}

func (n *newlyTimed) isByNewRule(at neo4jdb.EntityTime) bool {
	rule, isTimed := at.Rule()
	return isTimed && !slices.ContainsFunc(n.last.Basis.Rules, func(known runs.RuleBasis) bool {
		return known.Label == rule.Label && known.Type == rule.Type && known.Time == rule.Time
	})
}

// counts takes dependents to be new only where the context has shrunk.
func (n *newlyTimed) counts(contextNow runs.ContextCounts) runs.Breakdown {
	for label, count := range n.takenAlong.Labels {
		if contextNow.Labels[label] < n.last.Context.Labels[label] {
			n.byNewRule.Count(format.IndexKey{Kind: format.KindNode, Name: label}, count)
		}
	}
	return n.byNewRule
}
