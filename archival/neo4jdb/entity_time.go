package neo4jdb

import (
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A DueState says what the rules make of a node or a relationship.
type DueState uint8

// The due states.
const (
	Timeless   DueState = iota // no rule gives it a time
	Due                        // its time is before the cutoff
	NotDue                     // it has a time, and is not due in this run
	Unreadable                 // it has a time property that cannot be read
)

// An EntityTime is the time that the rules give an entity. The zero value is that of a timeless entity.
type EntityTime struct {
	State DueState
	// Dependent is set for a node that takes the time of another. Owner is the id of that node.
	Dependent  bool
	Owner      int64
	At         time.Time // zero if it is timeless or unreadable
	WallOffset format.WallOffset
	Form       string // how the time is stored; for an unreadable one, the property and its value
	rule       *rule  // the one that gave the time
}

// KeepsDueNodes reports whether the entity has a time and is not due, which keeps the due nodes that it touches.
func (t EntityTime) KeepsDueNodes() bool { return t.State == NotDue || t.State == Unreadable }

// Rule returns the rule that gave the time, which for a dependent is that of its owner.
func (t EntityTime) Rule() (rule config.Rule, isTimed bool) {
	if t.rule == nil {
		return config.Rule{}, false
	}
	return t.rule.Rule, true
}

// timeColumns returns the three columns of a node that entityTime reads.
func (s *Selection) timeColumns(variable string) string {
	return s.nodeClauses.matchCode(variable) + ", " + s.nodeClauses.timeValue(variable) + ", " +
		s.ownerCandidatesColumn(variable)
}

// entityTime decides on an entity, given the columns that the server returned. ownerCandidates may be nil.
func (s *Selection) entityTime(codeColumn, timeValue, ownerCandidates any) EntityTime {
	owner, owners := s.soleOwner(ownerCandidates)
	switch owners {
	case 0:
		return s.ownTime(codeColumn, valueFrom(timeValue))
	case 1:
		return s.dependentTime(codeColumn, owner)
	}
	return EntityTime{} // A node that several owners share goes with none of them.
}

// ownTime reads a property's value by the rule that the matchCode in codeColumn names.
func (s *Selection) ownTime(codeColumn, value any) EntityTime {
	code, matched := matchCodeFrom(codeColumn)
	if !matched || value == nil {
		return EntityTime{}
	}
	rule := &s.rules[code.ruleIndex()]
	canBeDue := code.status() == eligible
	at, form, readable := rule.reader.Read(TimeValue(value))
	if !readable || at.IsZero() {
		if !canBeDue {
			return EntityTime{State: NotDue, rule: rule}
		}
		shown, _ := format.AppendValue(nil, value)
		return EntityTime{State: Unreadable, Form: fmt.Sprintf("%s is %.60s", rule.Time, shown), rule: rule}
	}
	read := EntityTime{State: NotDue, At: at, Form: form, rule: rule}
	if canBeDue && at.Before(rule.cutoff) {
		read.State = Due
	}
	if rule.reader.LacksZone(value, form) {
		read.WallOffset = format.WallOffsetAt(at, rule.reader.Zone)
	}
	return read
}

// timeFromProperties decides on an entity again, by the time in its properties. The server reads those a moment after
// timeValue, from which first was decided, and a writer may have come between.
func (s *Selection) timeFromProperties(
	first EntityTime, codeColumn, timeValue any, properties format.Properties,
) EntityTime {
	if first.rule == nil || first.Dependent {
		return first
	}
	current := properties.Get(first.rule.Time)
	if integer, isInteger := current.(int64); isInteger && integer == timeValue {
		return first // The most common case needs no second reading.
	}
	return s.ownTime(codeColumn, current)
}

// TimeValue converts a property's value to what a when.Reader takes.
func TimeValue(value any) any {
	temporal, _ := value.(format.Temporal)
	switch temporal.Kind {
	case format.DateTime:
		return temporal.At
	case format.LocalDateTime:
		return when.Local(temporal.At)
	case format.Date:
		return when.Day(temporal.At)
	}
	return value
}
