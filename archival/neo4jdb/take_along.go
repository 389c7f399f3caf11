package neo4jdb

import (
	"fmt"
	"slices"
	"strings"
)

// A rule's take_along names hops from the nodes that it matches. A timeless node to which such a hop leads is a
// dependent, and takes the time of that node, its owner. A node with two owners is no dependent.

// maxOwnerRelationships is the most relationships of one type that may tie a dependent to its owner. Without a limit, a
// dense node would be searched for owners once for each of its relationships.
const maxOwnerRelationships = 16

// mapOwners returns an expression for a timeless node that lists one element for each node o from which a hop leads to
// it, and that passes filter. It is null for a node that cannot be a dependent.
func (s *Selection) mapOwners(variable, filter string, element func(hopIndex int) string) string {
	if len(s.hops) == 0 {
		return "null"
	}
	conditions := []string{"(" + s.nodeClauses.timeValue(variable) + ") IS NULL", "NOT " + variable + ":" + HiddenLabel}
	var lists []string
	for i, hop := range s.hops {
		// A hop leads from the owner to the dependent, and this pattern the other way.
		toOwner := "(" + variable + ")-[:" + Quote(hop.Type) + "]->"
		if hop.Outgoing {
			toOwner = "(" + variable + ")<-[:" + Quote(hop.Type) + "]-"
		}
		degree := s.db.Server.countCypher(toOwner + "()")
		conditions = append(conditions, fmt.Sprintf("%s <= %d", degree, maxOwnerRelationships))
		lists = append(lists, fmt.Sprintf("[%s(o) WHERE %s | %s]", toOwner, filter, element(i)))
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s END", strings.Join(conditions, " AND "), strings.Join(lists, " + "))
}

// orHasDueOwner returns an addition to a filter that also lets a node pass if an owner may be due or unreadable.
func (s *Selection) orHasDueOwner(variable string) string {
	return s.orHasOwner(variable, s.nodeClauses.mayBeDueOrUnreadable("o"))
}

// orHasOwner returns an addition to a filter that also lets a node pass if an owner o passes a test.
func (s *Selection) orHasOwner(variable, test string) string {
	if len(s.hops) == 0 {
		return ""
	}
	return " OR size(" + s.mapOwners(variable, test, func(int) string { return "1" }) + ") > 0"
}

// ownerCandidatesColumn returns the expression that soleOwner reads: a row for each node that may own this one.
func (s *Selection) ownerCandidatesColumn(variable string) string {
	return s.mapOwners(variable, "true", func(hopIndex int) string {
		return fmt.Sprintf("[id(o), %s, %s, %d]", s.nodeClauses.matchCode("o"), s.nodeClauses.timeColumn("o"), hopIndex)
	})
}

// An owner is a node whose rule takes another node along.
type owner struct {
	id         int64
	code       any // the column with its matchCode
	timeColumn any
}

// soleOwner picks a node's owner from its candidates. count is 0, 1, or 2 for more than one.
func (s *Selection) soleOwner(candidates any) (found owner, count int) {
	for _, candidate := range as[[]any](candidates) {
		row := as[[]any](candidate)
		next := owner{id: as[int64](row[0]), code: row[1], timeColumn: row[2]}
		hop := s.hops[as[int64](row[3])]
		// An owner counts even if it has no time yet, so that a node that it shares does not go with the other owner.
		code, matched := matchCodeFrom(next.code)
		if !matched || !slices.Contains(s.rules[code.ruleIndex()].TakeAlong, hop) {
			continue
		}
		if count > 0 && next.id != found.id {
			return owner{}, 2
		}
		found = next
		count = 1
	}
	return found, count
}

// dependentTime returns the time that a node takes from its owner. codeColumn holds the node's own matchCode.
func (s *Selection) dependentTime(codeColumn any, owner owner) EntityTime {
	inherited := s.ownTime(owner.code, owner.timeColumn)
	if inherited.State == Timeless {
		return inherited
	}
	code, matched := matchCodeFrom(codeColumn)
	isProtected := matched && code.status().protects()
	// An unreadable time is reported for the owner, and not again for each dependent.
	if isProtected || inherited.State == Unreadable {
		inherited.State = NotDue
	}
	inherited.Dependent = true
	inherited.Exempt = false
	inherited.Owner = owner.id
	inherited.Form = "its owner's"
	return inherited
}
