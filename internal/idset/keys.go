package idset

// In Neo4j's block format, a relationship's id appears to hold a node's id in its low bits, and a number within that
// node above them. The ids of a dense node would then lie far apart, so the two parts change places in their keys.
// Nothing but memory depends on that guess.
const (
	nodeBits    = 40
	numberBits  = 20
	nodeMask    = 1<<nodeBits - 1
	numberMask  = 1<<numberBits - 1
	partsMask   = 1<<(nodeBits+numberBits) - 1
	denseFrom   = 64
	swappedFlag = 1 << 63
)

func keyOf(id int64) uint64 {
	key := uint64(id)
	number := key >> nodeBits & numberMask
	if number < denseFrom {
		return key
	}
	return swappedFlag | key&^partsMask | key&nodeMask<<numberBits | number
}

func idOf(key uint64) int64 {
	if key&swappedFlag == 0 {
		return int64(key)
	}
	return int64(key&^(swappedFlag|partsMask) | key&numberMask<<nodeBits | key>>numberBits&nodeMask)
}

// looksHashed is true for nearly all hashes. It is true for no id of Neo4j's, unless the store has over 2^32 nodes.
func looksHashed(id int64) bool { return keyOf(id)&swappedFlag != 0 && id&nodeMask >= 1<<32 }
