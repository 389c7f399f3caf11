package neo4jdb

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// ExemptNodesIn visits the nodes of a window whose own time is before their rule's cutoff, and that the rule's unless
// keeps from being due. It gives their times in the zone of the rules. Where no rule has unless, it asks the server
// nothing.
func (s *Selection) ExemptNodesIn(ctx context.Context, window Window, visit func(label string, at time.Time)) error {
	exempts := func(clause ruleClause) bool { return clause.exempt != "" }
	if !slices.ContainsFunc(s.nodeClauses, exempts) {
		return nil
	}
	mayBeExempt := s.nodeClauses.firstMatch("n", func(clause ruleClause) string {
		if !exempts(clause) {
			return "false"
		}
		return "(" + clause.exempt + ") AND NOT coalesce(" + clause.certainlyNotDue + ", false)"
	})
	query := nodeQuery{ids: window.nodeIDs(), filter: " WITH n WHERE " + mayBeExempt}
	return s.readNodes(ctx, s.db.read, query, func(node *Node) error {
		own := node.Time
		if !own.Dependent && !own.At.IsZero() && own.At.Before(own.rule.cutoff) {
			visit(format.LabelName(node.Label), own.At.In(own.rule.reader.Zone))
		}
		return nil
	})
}
