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
	// Exempt is set for an entity that is old enough, and that its rule's unless or last_used keeps from being due.
	Exempt bool
	rule   *rule // the one that gave the time
}

// KeepsDueNodes reports whether the entity has a time and is not due, which keeps the due nodes that it touches.
func (t EntityTime) KeepsDueNodes() bool { return t.State == NotDue || t.State == Unreadable }

// InZone returns At in the zone of the rules. The entity must have a time.
func (t EntityTime) InZone() time.Time { return t.At.In(t.rule.reader.Zone) }

// IsDueByItself is false for a dependent, and for a relationship that is due only through one of its ends.
func (t EntityTime) IsDueByItself() bool { return t.State == Due && !t.Dependent }

// IsDueWith reports whether the node is due as a dependent of this owner.
func (t EntityTime) IsDueWith(owner int64) bool {
	return t.State == Due && t.Dependent && t.Owner == owner
}

// Rule returns the rule that gave the time, which for a dependent is that of its owner.
func (t EntityTime) Rule() (rule config.Rule, isTimed bool) {
	if t.rule == nil {
		return config.Rule{}, false
	}
	return t.rule.Rule, true
}

// timeColumns returns the three columns of a node that entityTime reads.
func (s *Selection) timeColumns(variable string) string {
	return s.nodeClauses.matchCode(variable) + ", " + s.nodeClauses.timeColumn(variable) + ", " +
		s.ownerCandidatesColumn(variable)
}

// entityTime decides on an entity, given the columns that the server returned. ownerCandidates may be nil.
func (s *Selection) entityTime(codeColumn, timeColumn, ownerCandidates any) EntityTime {
	owner, owners := s.soleOwner(ownerCandidates)
	switch owners {
	case 0:
		return s.ownTime(codeColumn, timeColumn)
	case 1:
		return s.dependentTime(codeColumn, owner)
	}
	return EntityTime{} // A node that several owners share goes with none of them.
}

// ownTime reads timeColumn by the rule that the matchCode in codeColumn names.
func (s *Selection) ownTime(codeColumn, timeColumn any) EntityTime {
	code, matched := matchCodeFrom(codeColumn)
	if !matched {
		return EntityTime{}
	}
	rule := &s.rules[code.ruleIndex()]
	value, lastUsed := rule.splitTimeColumn(timeColumn)
	return rule.decide(code.status(), value, lastUsed)
}

// decide reads the values of an entity's time and of its last_used.
func (r *rule) decide(status matchStatus, value any, lastUsed []any) EntityTime {
	if value == nil {
		return EntityTime{}
	}
	inUse, unreadableUse := r.readLastUsed(lastUsed)
	canBeDue := status == eligible && !inUse
	at, form, readable := r.reader.Read(TimeValue(value))
	if !readable || at.IsZero() {
		if !canBeDue {
			return EntityTime{State: NotDue, rule: r}
		}
		return EntityTime{State: Unreadable, Form: describeUnreadable(r.Time, value), rule: r}
	}

	read := EntityTime{State: NotDue, At: at, Form: form, rule: r}
	switch {
	case !at.Before(r.cutoff):
	case !canBeDue:
		read.Exempt = status == exempted || (inUse && status != excluded)
	case unreadableUse != "":
		return EntityTime{State: Unreadable, Form: unreadableUse, rule: r}
	default:
		read.State = Due
	}
	if r.reader.LacksZone(value, form) {
		read.WallOffset = format.WallOffsetAt(at, r.reader.Zone)
	}
	return read
}

func describeUnreadable(property string, value any) string {
	shown, _ := format.AppendValue(nil, value)
	return fmt.Sprintf("%s is %.60s", property, shown)
}

// timeFromProperties decides on an entity again, by the time in its properties. The server reads those a moment after
// timeColumn, from which first was decided, and a writer may have come between.
func timeFromProperties(first EntityTime, codeColumn, timeColumn any, properties format.Properties) EntityTime {
	if first.rule == nil || first.Dependent {
		return first
	}
	current, lastUsed := first.rule.timeValuesIn(properties)
	if integer, isInteger := current.(int64); isInteger && integer == timeColumn {
		return first // The most common case needs no second reading.
	}
	code, _ := matchCodeFrom(codeColumn)
	return first.rule.decide(code.status(), current, lastUsed)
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
