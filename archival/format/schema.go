package format

import (
	"maps"
	"slices"
)

// A Schema maps each property key of one index to the sorted names of the types seen under it. It only grows.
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
		for _, typeName := range types {
			if s.add(key, typeName) {
				grew = true
			}
		}
	}
	return grew
}

// add reports whether the type is new for the key. It never changes a list in place, since clones share the lists.
func (s Schema) add(key, typeName string) bool {
	types := s[key]
	if slices.Contains(types, typeName) {
		return false
	}
	types = append(slices.Clone(types), typeName)
	slices.Sort(types)
	s[key] = types
	return true
}

// Clone returns a copy that can grow on its own.
func (s Schema) Clone() Schema {
	clone := Schema{}
	maps.Copy(clone, s)
	return clone
}
