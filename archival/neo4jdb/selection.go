package neo4jdb

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Selection is a database seen through the rules of one run. It is safe for concurrent use.
//
// The work is split in two. The server finds the rule that matches an entity, and drops what is certainly not due:
// see rule_cypher.go. Go then reads the time that came back, and decides: see entity_time.go.
type Selection struct {
	db                  *Database
	rules               []rule
	nodeClauses         ruleClauses
	relationshipClauses ruleClauses
	hops                []config.Hop // the take_along hops of all rules, each once
	values              parameters   // what the clauses refer to

	// These parts of statements are built once, for a node n, or for a relationship r with the ends a and b.
	nodeTimeColumns         string
	nodeFilter              string // true for a node that may be due or unreadable
	nodeTextLooksNotDue     string // true for a node whose time is a text that is probably not due
	relationshipTimeColumns string
	endTimeColumns          string
	relationshipFilter      string // true for a relationship that may be due, or whose own time may be unreadable
}

// A rule is a rule of the settings, made ready for one run.
type rule struct {
	config.Rule
	cutoff time.Time
	reader when.Reader
}

// Select applies rules, each with its cutoff. If only is not empty, nothing is due that lacks one of those labels or
// types.
func (db *Database) Select(rules []config.Rule, cutoffs []time.Time, zone *time.Location, only []string) *Selection {
	s := &Selection{db: db, values: parameters{}}
	for i, configured := range rules {
		s.rules = append(s.rules, rule{Rule: configured, cutoff: cutoffs[i], reader: configured.Reader(zone)})
		for _, hop := range configured.TakeAlong {
			if !slices.Contains(s.hops, hop) {
				s.hops = append(s.hops, hop)
			}
		}
	}
	s.buildClauses(only)

	s.nodeTimeColumns = s.timeColumns("n")
	s.endTimeColumns = s.timeColumns("a") + ", " + s.timeColumns("b")
	s.relationshipTimeColumns = s.relationshipClauses.matchCode("r") + ", " + s.relationshipClauses.timeColumn("r")

	// An unreadable time is reported when its own entity is read, so only the ends of a relationship may drop it.
	s.nodeFilter = s.nodeClauses.mayBeDueOrUnreadable("n") + s.orHasDueOwner("n")
	s.nodeTextLooksNotDue = s.nodeClauses.textLooksNotDue("n")
	s.relationshipFilter = s.nodeClauses.mayBeDue("a") + s.orHasDueOwner("a") +
		" OR " + s.nodeClauses.mayBeDue("b") + s.orHasDueOwner("b") +
		" OR " + s.relationshipClauses.mayBeDueOrUnreadable("r")
	return s
}

// HasTypeRules reports whether a relationship can be due by a time of its own.
func (s *Selection) HasTypeRules() bool { return len(s.relationshipClauses) > 0 }

// TakesAlong reports whether a node can have dependents.
func (s *Selection) TakesAlong() bool { return len(s.hops) > 0 }

// Matched counts the nodes, and the relationships, to which a rule gives a time. Each count stops at limit.
func (s *Selection) Matched(ctx context.Context, limit int64) (nodes, relationships int64, err error) {
	nodes, err = s.countWithTime(ctx, "(x)", s.nodeClauses, limit)
	if err != nil {
		return nodes, 0, err
	}
	relationships, err = s.countWithTime(ctx, "()-[x]->()", s.relationshipClauses, limit)
	return nodes, relationships, err
}

// countWithTime counts the entities x in a pattern to which the clauses give a time.
func (s *Selection) countWithTime(
	ctx context.Context, pattern string, clauses ruleClauses, limit int64,
) (int64, error) {
	if len(clauses) == 0 {
		return 0, nil
	}
	cypher := "MATCH " + pattern + " WHERE " + clauses.hasTime("x") + " WITH x LIMIT $limit RETURN count(*)"
	return s.db.readInteger(ctx, cypher, parameters{"limit": limit})
}

// MakesDue reports whether anything may be due now that has this label, and this property unless that is empty. It
// asks the same of the relationships that are due by a time of their own, with the label as their type.
func (s *Selection) MakesDue(ctx context.Context, label, property string) (bool, error) {
	hasProperty := func(variable string) string {
		if property == "" {
			return ""
		}
		return " AND " + variable + "." + Quote(property) + " IS NOT NULL"
	}
	matches := []string{"(n:" + Quote(label) + ") WHERE (" + s.nodeFilter + ")" + hasProperty("n")}
	if s.HasTypeRules() {
		isDue := s.relationshipClauses.mayBeDue("r")
		matches = append(matches, "()-[r:"+Quote(label)+"]->() WHERE ("+isDue+")"+hasProperty("r"))
	}
	for _, match := range matches {
		found, err := s.db.readInteger(ctx, "MATCH "+match+" RETURN 1 LIMIT 1", s.values)
		if err != nil || found > 0 {
			return found > 0, err
		}
	}
	return false, nil
}

// parameter adds a value to the parameters, and returns the Cypher that refers to it. Equal values share a name, so
// that similar rules have equal text, which firstMatch merges.
func (s *Selection) parameter(value any) string {
	describe := func(v any) string { return fmt.Sprintf("%T %#v", v, v) }
	for name, known := range s.values {
		if describe(known) == describe(value) {
			return "$" + name
		}
	}
	name := "p" + strconv.Itoa(len(s.values))
	s.values[name] = value
	return "$" + name
}
