package neo4jdb

import (
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
)

// A rule's last_used names properties that say when an entity was last touched. An old entity is in use, and not due,
// until all of them are before the cutoff too. They travel in one column with the time: see timeColumnOf.

// timeColumnOf returns the column that splitTimeColumn reads. It is null for a subject without the rule's time.
func timeColumnOf(rule rule) string {
	timeValue := propertyOfSubject(rule.Time)
	if len(rule.LastUsed) == 0 {
		return timeValue
	}
	list := "[" + timeValue + ", " + joinMapped(rule.LastUsed, ", ", propertyOfSubject) + "]"
	return "CASE WHEN " + timeValue + " IS NOT NULL THEN " + list + " END"
}

// splitTimeColumn returns the values of the rule's time and of its last_used.
func (r *rule) splitTimeColumn(column any) (timeValue any, lastUsed []any) {
	column = valueFrom(column)
	if column == nil || len(r.LastUsed) == 0 {
		return column, nil
	}
	values := as[[]any](column)
	return values[0], values[1:]
}

// timeValuesIn is splitTimeColumn for an entity that was read with its properties.
func (r *rule) timeValuesIn(properties format.Properties) (timeValue any, lastUsed []any) {
	for _, key := range r.LastUsed {
		lastUsed = append(lastUsed, properties.Get(key))
	}
	return properties.Get(r.Time), lastUsed
}

// certainlyInUse returns an expression that is true only for a subject that was used at or after the cutoff. It is
// empty for a rule without last_used.
func (s *Selection) certainlyInUse(rule rule) string {
	var tests []string
	for _, key := range rule.LastUsed {
		tests = append(tests, s.certainlyNotDue(propertyOfSubject(key), rule))
	}
	return strings.Join(tests, " OR ")
}

// readLastUsed reports whether one of the values is at or after the cutoff. If none is, it describes one that cannot
// be read, since that may be.
func (r *rule) readLastUsed(values []any) (inUse bool, unreadable string) {
	for i, value := range values {
		at, _, readable := r.reader.Read(TimeValue(value))
		switch {
		case readable && !at.Before(r.cutoff):
			return true, ""
		case !readable && !when.MeansNever(TimeValue(value)):
			unreadable = describeUnreadable(r.LastUsed[i], value)
		}
	}
	return false, unreadable
}
