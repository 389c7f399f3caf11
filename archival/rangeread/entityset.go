package rangeread

import "github.com/coldgraph/coldgraph/archival/format"

// An entitySet has one word for each 64 neighbouring ids, so entities that were archived together take a few bits each.
// Each bit stands for one id, and a word's key is the entity with the first of them. Unlike an idset.Set, it stays
// fast on the hashed ids of an import.
type entitySet map[format.Entity]uint64

// add reports whether the entity is new to the set.
func (s entitySet) add(entity format.Entity) bool {
	const positionMask = 63
	bit := uint64(1) << (entity.ID & positionMask)
	entity.ID &^= positionMask
	word := s[entity]
	s[entity] = word | bit
	return word&bit == 0
}
