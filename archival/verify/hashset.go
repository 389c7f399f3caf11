package verify

import (
	"hash/maphash"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A hashSet takes eight bytes for each member. It must be sorted before it is asked.
type hashSet []uint64

var seed = maphash.MakeSeed()

func (s hashSet) has(hash uint64) bool {
	_, found := slices.BinarySearch(s, hash)
	return found
}

func nodeHash(entity format.Entity) uint64 { return maphash.Comparable(seed, entity) }
