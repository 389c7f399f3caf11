package rangeread

import "github.com/coldgraph/coldgraph/archival/format"

// An entitySet takes a third less memory than a map of entities, as long as few of them share an id.
type entitySet struct {
	first map[int64]uint64 // the store and the tag
	later map[format.Entity]struct{}
}

func newEntitySet() entitySet {
	return entitySet{first: map[int64]uint64{}, later: map[format.Entity]struct{}{}}
}

// add reports whether the entity is new to the set.
func (s entitySet) add(entity format.Entity) bool {
	rest := uint64(entity.Store)<<32 | uint64(entity.Tag)
	switch first, taken := s.first[entity.ID]; {
	case !taken:
		s.first[entity.ID] = rest
		return true
	case first == rest:
		return false
	}
	before := len(s.later)
	s.later[entity] = struct{}{}
	return len(s.later) > before
}
