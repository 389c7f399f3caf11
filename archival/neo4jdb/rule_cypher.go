package neo4jdb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/config"
)

// subject stands for the entity in the texts of a ruleClause, until firstMatch puts a variable in its place. It cannot
// clash with a name, in which Quote escapes every backslash.
const subject = `\x`

// A ruleClause is one rule as Cypher expressions on the subject.
type ruleClause struct {
	ruleIndex  int
	matches    string
	timeValue  string
	timeColumn string // see timeColumnOf
	// leftOut, protected and inUse are true for a match that must not be due, whatever its time. Each may be empty.
	leftOut, protected, inUse string
	protectedAs               matchStatus
	certainlyNotDue           string // see Selection.certainlyNotDue
	textLooksNotDue           string // see Selection.textLooksNotDue
}

// buildClauses translates the rules. For only, see Select.
func (s *Selection) buildClauses(only []string) {
	var fallbacks ruleClauses
	for i, rule := range s.rules {
		clause := s.clauseFor(i, only)
		if rule.Type != "" {
			s.relationshipClauses = append(s.relationshipClauses, clause)
			continue
		}
		if len(rule.WithoutLabels) > 0 {
			// A node that without_labels excludes is left to the later rules. If none takes it, it gets its time from
			// this rule after all, as a protected node, so that its relationships count as those of newer data.
			fallback := clause
			fallback.protected = "true"
			fallback.protectedAs = excluded
			fallbacks = append(fallbacks, fallback)
			clause.matches += " AND NOT (" + hasAnyLabel(rule.WithoutLabels) + ")"
		}
		s.nodeClauses = append(s.nodeClauses, clause)
	}
	s.nodeClauses = append(s.nodeClauses, fallbacks...)
}

func (s *Selection) clauseFor(ruleIndex int, only []string) ruleClause {
	rule := s.rules[ruleIndex]
	timeValue := propertyOfSubject(rule.Time)
	clause := ruleClause{
		ruleIndex:       ruleIndex,
		matches:         matchesRule(rule.Rule),
		timeValue:       timeValue,
		timeColumn:      timeColumnOf(rule),
		protected:       s.protectedByUnless(rule.Rule),
		protectedAs:     exempted,
		inUse:           s.certainlyInUse(rule),
		certainlyNotDue: s.certainlyNotDue(timeValue, rule),
		textLooksNotDue: s.textLooksNotDue(timeValue, rule),
	}
	if len(only) > 0 {
		clause.leftOut = "NOT (" + hasAnyLabel(only) + ")"
	}
	return clause
}

// matchesRule tests the subject for a rule's label or type, its with_labels and its with_properties.
func matchesRule(rule config.Rule) string {
	tests := []string{matchesLabelOrType(rule)}
	if len(rule.WithLabels) > 0 {
		tests = append(tests, subject+labelList(rule.WithLabels))
	}
	for _, key := range rule.WithProperties {
		tests = append(tests, propertyOfSubject(key)+" IS NOT NULL")
	}
	return strings.Join(tests, " AND ")
}

func matchesLabelOrType(rule config.Rule) string {
	const notHidden = "NOT " + subject + ":" + HiddenLabel
	switch {
	case rule.Type == config.AnyLabel:
		return "true"
	case rule.Type != "":
		return hasLabel(rule.Type)
	case rule.Label == config.AnyLabel:
		return notHidden + " AND NOT " + subject + ":" + markerLabel
	}
	return hasLabel(rule.Label) + " AND " + notHidden // A late writer may have given a hidden node a label.
}

func propertyOfSubject(key string) string { return subject + "." + Quote(key) }

// hasLabel tests the subject for a label or, if it is a relationship, for a type.
func hasLabel(label string) string { return subject + ":" + Quote(label) }

func hasAnyLabel(labels []string) string { return joinMapped(labels, " OR ", hasLabel) }

// protectedByUnless tests whether a property of the subject is one of the values under a rule's unless, or is a list
// that holds one. It is empty for a rule without unless.
func (s *Selection) protectedByUnless(rule config.Rule) string {
	var tests []string
	for _, key := range slices.Sorted(maps.Keys(rule.Unless)) {
		elements := "[] + " + propertyOfSubject(key) // a list, whether the property is one or not
		values := s.parameter(typedForms(rule.Unless[key]))
		isListed := "v IN " + values + " OR toStringOrNull(v) IN " + values
		tests = append(tests, "coalesce(any(v IN "+elements+" WHERE "+isListed+"), false)")
	}
	return strings.Join(tests, " OR ")
}

// typedForms lets a value in the settings equal a number or a boolean, since YAML users do not think of it as text.
func typedForms(texts []string) []any {
	var values []any
	for _, text := range texts {
		values = append(values, text)
		if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
			values = append(values, integer)
		} else if float, err := strconv.ParseFloat(text, 64); err == nil {
			values = append(values, float)
		} else if boolean, err := strconv.ParseBool(text); err == nil && len(text) > 1 { // not "t" or "f"
			values = append(values, boolean)
		}
	}
	return values
}

// ruleClauses are the clauses for nodes, or those for relationships, in order of precedence. Their methods return an
// expression on a variable, in which the first clause that matches decides. It is null if none matches.
type ruleClauses []ruleClause

// firstMatch returns a CASE that gives the outcome of the first clause that variable matches. Consecutive clauses with
// the same outcome share a branch.
func (clauses ruleClauses) firstMatch(variable string, outcome func(ruleClause) string) string {
	if len(clauses) == 0 {
		return "null"
	}
	text := "CASE"
	var conditions []string
	for i, clause := range clauses {
		conditions = append(conditions, "("+clause.matches+")")
		if i+1 < len(clauses) && outcome(clauses[i+1]) == outcome(clause) {
			continue
		}
		text += " WHEN " + strings.Join(conditions, " OR ") + " THEN " + outcome(clause)
		conditions = nil
	}
	return strings.ReplaceAll(text+" END", subject, variable)
}

// matchCode gives the entity's matchCode.
func (clauses ruleClauses) matchCode(variable string) string {
	return clauses.firstMatch(variable, func(clause ruleClause) string {
		code := func(status matchStatus) matchCode { return newMatchCode(clause.ruleIndex, status) }
		if clause.protected == "" && clause.leftOut == "" {
			return fmt.Sprint(code(eligible))
		}
		return fmt.Sprintf("CASE WHEN %s THEN %d WHEN %s THEN %d ELSE %d END",
			cmp.Or(clause.protected, "false"), code(clause.protectedAs),
			cmp.Or(clause.leftOut, "false"), code(leftOut),
			code(eligible))
	})
}

// timeValue gives the value of the property that holds the entity's time.
func (clauses ruleClauses) timeValue(variable string) string {
	return clauses.firstMatch(variable, func(clause ruleClause) string { return clause.timeValue })
}

// timeColumn gives all that decides on the entity's time, as Selection.ownTime reads it.
func (clauses ruleClauses) timeColumn(variable string) string {
	return clauses.firstMatch(variable, func(clause ruleClause) string { return clause.timeColumn })
}

// hasTime is true if a rule matches the entity, and the entity has that rule's time property. It is never null.
func (clauses ruleClauses) hasTime(variable string) string {
	return "(" + clauses.timeValue(variable) + ") IS NOT NULL"
}

// textLooksNotDue is true only for a time that is text, and is either not due or unreadable.
func (clauses ruleClauses) textLooksNotDue(variable string) string {
	return clauses.firstMatch(variable, func(clause ruleClause) string { return clause.textLooksNotDue })
}

// mayBeDueOrUnreadable is true for all that is due by its own time or has an unreadable one, and for some more.
func (clauses ruleClauses) mayBeDueOrUnreadable(variable string) string {
	return clauses.firstMatch(variable, func(clause ruleClause) string {
		return clause.isCandidateUnless(clause.certainlyNotDue)
	})
}

// mayBeDue is true for all that is due by its own time, and for some more.
func (clauses ruleClauses) mayBeDue(variable string) string {
	return clauses.firstMatch(variable, func(clause ruleClause) string {
		return clause.isCandidateUnless(clause.certainlyNotDue + " OR " + clause.textLooksNotDue)
	})
}

// mayBeExempt is true for all that is old enough and that unless or last_used keeps, and for some more. It is empty if
// no rule has either.
func (clauses ruleClauses) mayBeExempt(variable string) string {
	if !slices.ContainsFunc(clauses, ruleClause.exempts) {
		return ""
	}
	return clauses.firstMatch(variable, func(clause ruleClause) string {
		if !clause.exempts() {
			return "false"
		}
		return clause.hasTimeUnless(clause.certainlyNotDue)
	})
}

func (c ruleClause) exempts() bool { return c.protectedAs == exempted && c.protected+c.inUse != "" }

// isCandidateUnless is true for a subject that has a time, unless notDue is true or it must not be due anyway.
func (c ruleClause) isCandidateUnless(notDue string) string {
	for _, test := range []string{c.leftOut, c.protected, c.inUse} {
		if test != "" {
			notDue += " OR " + test
		}
	}
	return c.hasTimeUnless(notDue)
}

func (c ruleClause) hasTimeUnless(test string) string {
	return c.timeValue + " IS NOT NULL AND NOT coalesce(" + test + ", false)"
}
