package format

import (
	"maps"
	"slices"
)

// A Schema lists each property key of a shelf with every type seen under it. It only grows.
type Schema map[string][]string

// Observe adds the keys and types of one entity.
func (s Schema) Observe(properties Properties) {
	for _, property := range properties {
		s.add(property.Key, TypeOf(property.Value))
	}
}

// Merge adds what other lists, and reports whether any of it was new.
func (s Schema) Merge(other Schema) (grew bool) {
	for key, types := range other {
		for _, name := range types {
			grew = s.add(key, name) || grew
		}
	}
	return grew
}

func (s Schema) add(key, name string) bool {
	types := s[key]
	if slices.Contains(types, name) {
		return false
	}
	s[key] = slices.Sorted(slices.Values(append(slices.Clone(types), name)))
	return true
}

// Clone returns a copy that can grow on its own.
func (s Schema) Clone() Schema {
	clone := Schema{}
	maps.Copy(clone, s)
	return clone
}

// An IndexDefinition describes an index or a uniqueness constraint of the source, in fields and never as Cypher.
type IndexDefinition struct {
	Name         string         `json:"name"`
	Type         string         `json:"type"` // RANGE, TEXT, POINT, FULLTEXT or VECTOR; a B-tree index is stored as RANGE
	Relationship bool           `json:"relationship,omitempty"`
	Labels       []string       `json:"labels"` // or types; more than one only in a full-text index
	Properties   []string       `json:"properties"`
	Unique       bool           `json:"unique,omitempty"`
	Options      map[string]any `json:"options,omitempty"` // Neo4j's indexConfig
}

// SameAs reports whether two definitions index the same thing in the same way, whatever their names.
func (d IndexDefinition) SameAs(other IndexDefinition) bool {
	return d.Type == other.Type && d.Relationship == other.Relationship &&
		slices.Equal(d.Labels, other.Labels) && slices.Equal(d.Properties, other.Properties)
}
