package verify

import (
	"hash/maphash"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A hashSet is a set that takes only eight bytes for each member. Append the members, and sort it before calling has.
type hashSet []uint64

func (s hashSet) has(hash uint64) bool {
	_, found := slices.BinarySearch(s, hash)
	return found
}

var entitySeed = maphash.MakeSeed()

// entityHash stands for an entity, in this process only. Both kinds of node give the same.
func entityHash(kind format.Kind, entity format.Entity) uint64 {
	hash := maphash.Comparable(entitySeed, entity)
	if kind == format.KindRelationship {
		return ^hash
	}
	return hash
}

func nodeHash(node format.Entity) uint64 { return entityHash(format.KindNode, node) }
