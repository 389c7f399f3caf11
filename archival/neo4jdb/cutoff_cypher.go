package neo4jdb

import (
	"fmt"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"
)

// zoneMargin covers every offset that a time without a zone can be read with.
const zoneMargin = 48 * time.Hour

// certainlyNotDue returns an expression that is true only for a number or a temporal value that is at or after the
// rule's cutoff. It needs a test for each type, since Cypher compares values of different types as null.
func (s *Selection) certainlyNotDue(value string, rule rule) string {
	cypher := "CASE"
	// The ranges ascend, so the first bound above a number decides.
	for _, numbers := range rule.reader.NumbersFrom(rule.cutoff) {
		cypher += fmt.Sprintf(" WHEN %s < %s THEN false", value, s.parameter(numbers[0]))
		cypher += fmt.Sprintf(" WHEN %s < %s THEN true", value, s.parameter(numbers[1]))
	}
	whenBetween := func(from, to any) string {
		return fmt.Sprintf(" WHEN %s >= %s THEN %s < %s", value, s.parameter(from), value, s.parameter(to))
	}
	zonedFrom := rule.cutoff.Add(time.Second).UTC() // A second later, since Cypher orders equal instants by zone.
	localFrom := rule.cutoff.Add(zoneMargin).UTC()
	end := time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	cypher += whenBetween(zonedFrom, end)
	cypher += whenBetween(dbtype.LocalDateTime(localFrom), dbtype.LocalDateTime(end))
	cypher += whenBetween(dbtype.Date(localFrom), dbtype.Date(end))
	return cypher + " END"
}

// textLooksNotDue returns an expression that is true only for a text that looks like an ISO date or an epoch number at
// or after the rule's cutoff. It is laxer than the rule's reader, so such a text is not due, but may be unreadable.
func (s *Selection) textLooksNotDue(value string, rule rule) string {
	if rule.Format != "" {
		return "false"
	}
	epochTests := []string{"false"}
	for _, numbers := range rule.reader.NumbersFrom(rule.cutoff) {
		test := fmt.Sprintf("(epoch >= %s AND epoch < %s)", s.parameter(numbers[0]), s.parameter(numbers[1]))
		epochTests = append(epochTests, test)
	}
	firstSafeDay := rule.cutoff.Add(zoneMargin).UTC().Format(time.DateOnly)

	isText := value + " >= ''"
	afterYear := "substring(" + value + ", 4, 1)"
	isLateDate := value + " >= " + s.parameter(firstSafeDay)
	isLateEpoch := "any(epoch IN [toIntegerOrNull(" + value + ")] WHERE " + strings.Join(epochTests, " OR ") + ")"
	const layout = "CASE WHEN %s THEN CASE %s WHEN '-' THEN %s ELSE %s END END"
	return fmt.Sprintf(layout, isText, afterYear, isLateDate, isLateEpoch)
}
