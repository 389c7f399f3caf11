package neo4jdb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// maxOwnerLinks is the most relationships of one type by which a dependent may hang on its owner. Without a limit, a
// hub would be searched for owners once for each of its relationships.
const maxOwnerLinks = 16

// A Selection is a database seen through the rules of one run. The server matches the rules and drops what is
// certainly not due; times are read in Go, by clock. It is safe for concurrent use.
type Selection struct {
	db           *Database
	rules        []rule
	nodes, links []clause
	hops         []config.Hop
	values       parameters
	// The statements' parts, for a node n, a relationship r, and its ends a and b.
	nodeColumns, nodeFilter, nodeUnlikely, linkColumns, endColumns, linkFilter string
}

type rule struct {
	config.Rule
	cutoff time.Time
	reader when.Reader
}

// A clause is a rule as Cypher. Its texts have the subject in place of a variable.
type clause struct {
	rule    int
	matches string
	// leftOut and protected say whether a match has a time and yet is not due. Either may be empty.
	leftOut, protected string
	time               string
	later              string // true only for a time that is certainly at or after the cutoff
	notDue             string // true only for text that is later or unreadable
}

// These placeholders cannot clash with a name, in which Quote escapes every backslash.
const (
	subject   = `\x`
	hopNumber = `\h`
)

// A verdict is a rule's number times verdicts, plus one of these.
const (
	eligible  = iota
	leftOut   // the run is narrowed to other labels
	protected // by unless or without_labels
	verdicts
)

// Select applies rules, each with its cutoff. If only is not empty, nothing without one of those labels or types is due.
func (db *Database) Select(rules []config.Rule, cutoffs []time.Time, zone *time.Location, only []string) *Selection {
	s := &Selection{db: db, values: parameters{}}
	var excluded []clause
	for i, r := range rules {
		s.rules = append(s.rules, rule{r, cutoffs[i], r.Reader(zone)})
		for _, hop := range r.TakeAlong {
			if !slices.Contains(s.hops, hop) {
				s.hops = append(s.hops, hop)
			}
		}
		c := s.clause(i, only)
		switch {
		case r.Type != "":
			s.links = append(s.links, c)
			continue
		case len(r.WithoutLabels) > 0:
			// What no later rule takes still has a time, so that its links count as those of newer data.
			fallback := c
			fallback.protected = "true"
			excluded = append(excluded, fallback)
			c.matches += " AND NOT (" + anyLabel(r.WithoutLabels) + ")"
		}
		s.nodes = append(s.nodes, c)
	}
	s.nodes = append(s.nodes, excluded...)

	s.nodeColumns, s.endColumns = s.clockColumns("n"), s.clockColumns("a")+", "+s.clockColumns("b")
	s.linkColumns = verdict(s.links, "r") + ", " + timeOf(s.links, "r")
	// The node pass must see what is unreadable, in order to name it. So must the relationship pass, for its own times.
	s.nodeFilter = mayBeDue(s.nodes, "n", false) + s.orOwned("n")
	s.nodeUnlikely = choose(s.nodes, "n", func(c clause) string { return c.notDue })
	s.linkFilter = mayBeDue(s.nodes, "a", true) + s.orOwned("a") + " OR " + mayBeDue(s.nodes, "b", true) + s.orOwned("b") +
		" OR " + mayBeDue(s.links, "r", false)
	return s
}

// HasTypeRules reports whether a relationship can be due by a time of its own.
func (s *Selection) HasTypeRules() bool { return len(s.links) > 0 }

// TakesAlong reports whether a node can have dependents.
func (s *Selection) TakesAlong() bool { return len(s.hops) > 0 }

func (s *Selection) clause(i int, only []string) clause {
	r := s.rules[i]
	matches, spared := []string{"true"}, []string(nil)
	switch {
	case r.Type != "" && r.Type != config.AnyLabel:
		matches[0] = subject + ":" + Quote(r.Type)
	case r.Type == "" && r.Label != config.AnyLabel:
		// A late writer may have given a hidden node a label.
		matches[0] = subject + ":" + Quote(r.Label) + " AND NOT " + subject + ":" + HiddenLabel
	case r.Type == "":
		matches[0] = "NOT " + subject + ":" + HiddenLabel + " AND NOT " + subject + ":" + markerLabel
	}
	if len(r.WithLabels) > 0 {
		matches = append(matches, subject+labelList(r.WithLabels))
	}
	for _, key := range r.WithProperties {
		matches = append(matches, subject+"."+Quote(key)+" IS NOT NULL")
	}
	for _, key := range slices.Sorted(maps.Keys(r.Unless)) {
		values := s.parameter(typedForms(r.Unless[key]))
		spared = append(spared, fmt.Sprintf("coalesce(any(v IN [] + %s.%s WHERE v IN %s OR toStringOrNull(v) IN %[3]s), false)", subject, Quote(key), values))
	}
	t := subject + "." + Quote(r.Time)
	c := clause{rule: i, matches: strings.Join(matches, " AND "), protected: strings.Join(spared, " OR "), time: t, later: s.later(t, r), notDue: s.notDueText(t, r)}
	if len(only) > 0 {
		c.leftOut = "NOT (" + anyLabel(only) + ")"
	}
	return c
}

// typedForms lets a value in the settings equal a number or a boolean, since YAML users do not think of it as text.
func typedForms(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			values = append(values, n)
		} else if f, err := strconv.ParseFloat(text, 64); err == nil {
			values = append(values, f)
		} else if b, err := strconv.ParseBool(text); err == nil && len(text) > 1 {
			values = append(values, b)
		}
	}
	return values
}

// parameter names a value. Equal values share a name, so that the clauses of like rules merge.
func (s *Selection) parameter(value any) string {
	for name, known := range s.values {
		if fmt.Sprintf("%T %#[1]v", known) == fmt.Sprintf("%T %#[1]v", value) {
			return "$" + name
		}
	}
	name := "p" + strconv.Itoa(len(s.values))
	s.values[name] = value
	return "$" + name
}

func anyLabel(labels []string) string {
	tests := make([]string, len(labels))
	for i, label := range labels {
		tests[i] = subject + ":" + Quote(label)
	}
	return strings.Join(tests, " OR ")
}

// choose gives the outcome of the first clause that variable matches, and null if there is none.
func choose(clauses []clause, variable string, outcome func(clause) string) string {
	if len(clauses) == 0 {
		return "null"
	}
	text := "CASE WHEN "
	for i, c := range clauses {
		text += "(" + c.matches + ")"
		switch {
		case i == len(clauses)-1:
			text += " THEN " + outcome(c) + " END"
		case outcome(c) == outcome(clauses[i+1]):
			text += " OR "
		default:
			text += " THEN " + outcome(c) + " WHEN "
		}
	}
	return strings.ReplaceAll(text, subject, variable)
}

func verdict(clauses []clause, variable string) string {
	return choose(clauses, variable, func(c clause) string {
		base := c.rule * verdicts
		if c.protected+c.leftOut == "" {
			return strconv.Itoa(base)
		}
		return fmt.Sprintf("CASE WHEN %s THEN %d WHEN %s THEN %d ELSE %d END",
			cmp.Or(c.protected, "false"), base+protected, cmp.Or(c.leftOut, "false"), base+leftOut, base+eligible)
	})
}

func timeOf(clauses []clause, variable string) string {
	return choose(clauses, variable, func(c clause) string { return c.time })
}

// mayBeDue is true for all that is due by its own time, and for what is unreadable unless dropUnreadable allows otherwise.
func mayBeDue(clauses []clause, variable string, dropUnreadable bool) string {
	return choose(clauses, variable, func(c clause) string {
		drop := c.later
		if dropUnreadable {
			drop += " OR " + c.notDue
		}
		for _, spared := range []string{c.leftOut, c.protected} {
			if spared != "" {
				drop += " OR " + spared
			}
		}
		return c.time + " IS NOT NULL AND NOT coalesce(" + drop + ", false)"
	})
}

// clockColumns are the three columns that clock reads.
func (s *Selection) clockColumns(variable string) string {
	owners := s.owners(variable, "true", "[id(o), "+verdict(s.nodes, "o")+", "+timeOf(s.nodes, "o")+", "+hopNumber+"]")
	return verdict(s.nodes, variable) + ", " + timeOf(s.nodes, variable) + ", " + owners
}

func (s *Selection) orOwned(variable string) string {
	if len(s.hops) == 0 {
		return ""
	}
	return " OR size(" + s.owners(variable, mayBeDue(s.nodes, "o", false), "1") + ") > 0"
}

// owners lists a value for each node o that passes filter, and from which a take_along hop leads to a timeless node.
// It is null for any other node.
func (s *Selection) owners(variable, filter, value string) string {
	if len(s.hops) == 0 {
		return "null"
	}
	var lists []string
	few := []string{"NOT " + variable + ":" + HiddenLabel}
	for i, hop := range s.hops {
		arrow := "-[:" + Quote(hop.Type) + "]->"
		if hop.Outgoing {
			arrow = "<-[:" + Quote(hop.Type) + "]-"
		}
		few = append(few, fmt.Sprintf("%s <= %d", s.db.Server.count("("+variable+")"+arrow+"()"), maxOwnerLinks))
		lists = append(lists, fmt.Sprintf("[(%s)%s(o) WHERE %s | %s]", variable, arrow, filter, strings.ReplaceAll(value, hopNumber, strconv.Itoa(i))))
	}
	return fmt.Sprintf("CASE WHEN (%s) IS NULL AND %s THEN %s END", timeOf(s.nodes, variable), strings.Join(few, " AND "), strings.Join(lists, " + "))
}

// Matched counts the nodes, and the relationships, to which a rule gives a time. It stops at limit.
func (s *Selection) Matched(ctx context.Context, limit int64) (nodes, relationships int64, err error) {
	count := func(clauses []clause, pattern string) (int64, error) {
		if len(clauses) == 0 || err != nil {
			return 0, err
		}
		cypher := "MATCH " + pattern + " WHERE (" + timeOf(clauses, "x") + ") IS NOT NULL WITH x LIMIT $limit RETURN count(*)"
		return s.db.integer(ctx, cypher, parameters{"limit": limit}, 0)
	}
	nodes, err = count(s.nodes, "(x)")
	relationships, err = count(s.links, "()-[x]->()")
	return nodes, relationships, err
}
