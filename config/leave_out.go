package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// LeaveOut names what is kept out of the context. An entry is a label, a type, or either with a dot and a property.
// Names may hold dots themselves, so an entry counts in each way in which it can be read.
type LeaveOut []string

// HasAny reports whether one of these labels, or this type, is left out.
func (l LeaveOut) HasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(l, name) })
}

// PropertiesOf lists the properties that are left out of an entity with these labels, or of this type.
func (l LeaveOut) PropertiesOf(names ...string) (properties []string) {
	for _, entry := range l {
		for _, name := range names {
			rest, hasName := strings.CutPrefix(entry, name)
			if property, hasDot := strings.CutPrefix(rest, "."); hasName && hasDot {
				properties = append(properties, property)
			}
		}
	}
	return properties
}

// EntriesFor lists the entries that leave out this label or type, or one of its properties.
func (l LeaveOut) EntriesFor(name string) []string {
	return slices.DeleteFunc(slices.Clone(l), func(entry string) bool {
		return entry != name && !strings.HasPrefix(entry, name+".")
	})
}

// DeletedByRule is the refusal of an entry for something that a rule makes due.
func DeletedByRule(entry string) *usererror.Error {
	return usererror.New(
		fmt.Sprintf("a rule makes %.60q due, and what is due is archived whole, since a purge deletes it", entry),
		"remove it from the list, or keep the rules off it, for a label with without_labels")
}

func (l LeaveOut) checkAgainst(rules []Rule) error {
	for _, rule := range rules {
		deleted := []string{rule.Label, rule.Type}
		for _, hop := range rule.TakeAlong {
			deleted = append(deleted, hop.Type)
		}
		for _, name := range deleted {
			if entries := l.EntriesFor(name); name != "" && len(entries) > 0 {
				return DeletedByRule(entries[0])
			}
		}
	}
	return nil
}
