package runs

import "github.com/coldgraph/coldgraph/archival/format"

// ContextCounts say what the context holds, whether a run had to write it or found it unchanged. A node with several
// labels counts under one.
type ContextCounts struct {
	EntityCounts
	Labels map[string]int64 `json:"labels,omitempty"`
	Types  map[string]int64 `json:"types,omitempty"`
	// NotArchivable counts what belongs to the context besides, and cannot be stored exactly.
	NotArchivable int64 `json:"not_archivable,omitempty"`
}

// Count adds to the total, and to the count of a label or type.
func (c *ContextCounts) Count(key format.IndexKey, more int64) {
	if key.Kind == format.KindRelationship {
		c.Relationships += more
		c.Types = added(c.Types, key.Name, more)
	} else {
		c.Nodes += more
		c.Labels = added(c.Labels, key.Name, more)
	}
}

func (c *ContextCounts) add(more ContextCounts) {
	for label, count := range more.Labels {
		c.Count(format.IndexKey{Kind: format.KindNode, Name: label}, count)
	}
	for name, count := range more.Types {
		c.Count(format.IndexKey{Kind: format.KindRelationship, Name: name}, count)
	}
	c.NotArchivable += more.NotArchivable
}
