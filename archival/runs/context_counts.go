package runs

import (
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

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

// A ContextRow is the count of a label or a type, or the total of the nodes or of the relationships.
type ContextRow struct {
	Name    string
	Count   int64
	IsTotal bool
}

// Rows lists all nodes and each label, and then all relationships and each type.
func (c ContextCounts) Rows() (rows []ContextRow) {
	add := func(title string, total int64, byName map[string]int64) {
		rows = append(rows, ContextRow{Name: title, Count: total, IsTotal: true})
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			rows = append(rows, ContextRow{Name: format.LabelName(name), Count: byName[name]})
		}
	}
	add("Nodes", c.Nodes, c.Labels)
	add("Relationships", c.Relationships, c.Types)
	return rows
}
