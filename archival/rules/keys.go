package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Keys returns what identifies a node, by precedence: the configured keys of labels, that of every label, and then
// the uniqueness constraints among the indexes.
func Keys(configured map[string][]string, indexes []format.IndexDefinition) format.Keys {
	var keys format.Keys
	for _, label := range slices.Sorted(maps.Keys(configured)) {
		if label != format.AnyLabel && len(configured[label]) > 0 {
			keys = append(keys, format.DefineKey(label, configured[label]))
		}
	}
	if properties := configured[format.AnyLabel]; len(properties) > 0 {
		keys = append(keys, format.DefineKey(format.AnyLabel, properties))
	}
	return append(keys, Constraints(indexes)...)
}

// Constraints returns the uniqueness constraints on nodes among the indexes, as keys.
func Constraints(indexes []format.IndexDefinition) format.Keys {
	var constraints format.Keys
	for _, index := range indexes {
		if index.Unique && !index.Relationship {
			constraints = append(constraints, format.DefineKey(index.Labels[0], index.Properties))
		}
	}
	// They are not ordered by name, which a rebuilt store may choose anew.
	slices.SortFunc(constraints, func(a, b *format.KeyDefinition) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), slices.Compare(a.Properties, b.Properties))
	})
	return constraints
}
