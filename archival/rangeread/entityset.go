package rangeread

import "github.com/coldgraph/coldgraph/archival/format"

// An entitySet takes a third less memory than a map of entities, as long as few of them share an id.
type entitySet struct {
	first  map[int64]uint64           // by id, the store and the tag of the first entity that was added with it
	others map[format.Entity]struct{} // the entities whose id was taken
}

func newEntitySet() entitySet {
	return entitySet{first: map[int64]uint64{}, others: map[format.Entity]struct{}{}}
}

// add reports whether the entity is new to the set.
func (s entitySet) add(entity format.Entity) bool {
	storeAndTag := uint64(entity.Store)<<32 | uint64(entity.Tag)
	first, taken := s.first[entity.ID]
	if !taken {
		s.first[entity.ID] = storeAndTag
		return true
	}
	if first == storeAndTag {
		return false
	}
	before := len(s.others)
	s.others[entity] = struct{}{}
	return len(s.others) > before
}
