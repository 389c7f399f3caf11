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

var nodeSeed = maphash.MakeSeed()

// nodeHash stands for a node, in this process only.
func nodeHash(node format.Entity) uint64 { return maphash.Comparable(nodeSeed, node) }
