package neo4jdb

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A DueState says what the rules make of a node or a relationship.
type DueState uint8

// The standings.
const (
	Timeless   DueState = iota
	Due                 // its time is before the cutoff
	NotDue              // it has a time, and is not due in this run
	Unreadable          // it has a time property that cannot be read
)

// A EntityTime is the time that the rules give an entity.
type EntityTime struct {
	State DueState
	// Dependent is set for a node that takes the time of its one Owner.
	Dependent bool
	Owner     int64
	At        time.Time // zero if it is timeless or unreadable
	Form      string    // how the time is stored; for an unreadable one, the property and its value
	rule      *rule
}

// KeepsDueNodes reports whether the entity has a time and is not due, which keeps the due nodes that it touches.
func (c EntityTime) KeepsDueNodes() bool { return c.State == NotDue || c.State == Unreadable }

// clock reads the columns of clockColumns.
func (s *Selection) clock(verdict, value, candidates any) EntityTime {
	var owner []any
	for _, candidate := range as[[]any](candidates) {
		// An owner counts also if it has no time yet: what it shares must not go with another.
		row := as[[]any](candidate)
		if code, matched := row[1].(int64); !matched || !slices.Contains(s.rules[code/verdicts].TakeAlong, s.hops[as[int64](row[3])]) {
			continue
		}
		if owner != nil && owner[0] != row[0] {
			return EntityTime{}
		}
		owner = row
	}
	if owner == nil {
		return s.ownClock(verdict, valueFrom(value))
	}
	clock := s.ownClock(owner[1], valueFrom(owner[2]))
	if clock.State == Timeless {
		return clock
	}
	if clock.State == Unreadable || as[int64](verdict)%verdicts == protected { // an unreadable owner is named, once
		clock.State = NotDue
	}
	clock.Dependent, clock.Owner, clock.Form = true, as[int64](owner[0]), "its owner's"
	return clock
}

func (s *Selection) ownClock(verdict, value any) EntityTime {
	code, matched := verdict.(int64)
	if !matched || value == nil {
		return EntityTime{}
	}
	r, spared := &s.rules[code/verdicts], code%verdicts != eligible
	at, form, readable := r.reader.Read(TimeValue(value))
	switch {
	case (!readable || at.IsZero()) && spared:
		return EntityTime{State: NotDue, rule: r}
	case !readable || at.IsZero():
		shown, _ := format.AppendValue(nil, value)
		return EntityTime{State: Unreadable, Form: fmt.Sprintf("%s is %.60s", r.Time, shown), rule: r}
	case spared || !at.Before(r.cutoff):
		return EntityTime{State: NotDue, At: at, Form: form, rule: r}
	}
	return EntityTime{State: Due, At: at, Form: form, rule: r}
}

// TimeValue converts a property's value to what a when.Reader takes.
func TimeValue(value any) any {
	switch t, _ := value.(format.Temporal); t.Kind {
	case format.DateTime:
		return t.At
	case format.LocalDateTime:
		return when.Local(t.At)
	case format.Date:
		return when.Day(t.At)
	}
	return value
}

// label chooses the one label under which a node is filed and counted.
func (c EntityTime) label(labels []string, toolName any) string {
	var common []string
	if c.rule != nil && !c.Dependent {
		if c.rule.Label != config.AnyLabel {
			return c.rule.Label
		}
		common = c.rule.WithLabels
	}
	if name, isText := toolName.(string); isText && slices.Contains(labels, name) {
		return name
	}
	if len(labels) == 0 {
		return ""
	}
	return labels[max(0, slices.IndexFunc(labels, func(label string) bool { return !slices.Contains(common, label) }))]
}

// zoneMargin covers every offset that a time without a zone can be read with.
const zoneMargin = 48 * time.Hour

// later needs a test for each type, since Cypher compares values of different types as null. A number leaves the ladder
// at the first bound above it.
func (s *Selection) later(t string, r rule) string {
	ladder := "CASE"
	for _, span := range r.reader.NumbersFrom(r.cutoff) {
		ladder += fmt.Sprintf(" WHEN %s < %s THEN false WHEN %[1]s < %[3]s THEN true", t, s.parameter(span[0]), s.parameter(span[1]))
	}
	between := func(from, to any) {
		ladder += fmt.Sprintf(" WHEN %s >= %s THEN %[1]s < %[3]s", t, s.parameter(from), s.parameter(to))
	}
	safe, end := r.cutoff.Add(zoneMargin).UTC(), time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	// Cypher orders equal instants by their zones, hence the second.
	between(r.cutoff.Add(time.Second).UTC(), end)
	between(dbtype.LocalDateTime(safe), dbtype.LocalDateTime(end))
	between(dbtype.Date(safe), dbtype.Date(end))
	return ladder + " END"
}

// notDueText is laxer than the reader, so it says that text is not due, but not that it is readable.
func (s *Selection) notDueText(t string, r rule) string {
	if r.Format != "" {
		return "false"
	}
	tests := []string{"false"}
	for _, span := range r.reader.NumbersFrom(r.cutoff) {
		tests = append(tests, fmt.Sprintf("(epoch >= %s AND epoch < %s)", s.parameter(span[0]), s.parameter(span[1])))
	}
	day := s.parameter(r.cutoff.Add(zoneMargin).UTC().Format(time.DateOnly))
	return fmt.Sprintf("CASE WHEN %s >= '' THEN CASE substring(%[1]s, 4, 1) WHEN '-' THEN %[1]s >= %s ELSE any(epoch IN [toIntegerOrNull(%[1]s)] WHERE %[3]s) END END",
		t, day, strings.Join(tests, " OR "))
}
