package format

import "slices"

// An IndexDefinition describes an index or a uniqueness constraint of the source, in fields and never as Cypher.
type IndexDefinition struct {
	Name string `json:"name"`
	// Type is RANGE, TEXT, POINT, FULLTEXT or VECTOR. A B-tree index is stored as RANGE.
	Type         string         `json:"type"`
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
