// Package idset keeps a set of Neo4j ids in little memory.
package idset

import (
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/coldgraph/coldgraph/internal/batches"
)

// A Set takes about one bit for each id where they are dense, and two bytes where they are not. The zero Set is empty.
// It must not be copied once it is in use.
//
// It does not suit many hashed ids, such as those of an import. Each takes about 150 bytes, and the time to add them in
// no order grows with the square of their number.
type Set struct{ bitmap roaring64.Bitmap }

// Add puts an id into the set.
func (s *Set) Add(id int64) { s.bitmap.Add(keyOf(id)) }

// AddAll puts in every id of another set.
func (s *Set) AddAll(other *Set) { s.bitmap.Or(&other.bitmap) }

// Remove takes an id out of the set, if it is there.
func (s *Set) Remove(id int64) { s.bitmap.Remove(keyOf(id)) }

// RemoveAll removes every id of another set.
func (s *Set) RemoveAll(other *Set) { s.bitmap.AndNot(&other.bitmap) }

// Has reports whether the set holds an id.
func (s *Set) Has(id int64) bool { return s.bitmap.Contains(keyOf(id)) }

// Len counts the ids.
func (s *Set) Len() int64 { return int64(s.bitmap.GetCardinality()) }

// Clone returns a copy that changes on its own.
func (s *Set) Clone() *Set { return &Set{bitmap: *s.bitmap.Clone()} }

// Intersection returns the ids that both sets hold.
func (s *Set) Intersection(other *Set) *Set {
	return &Set{bitmap: *roaring64.And(&s.bitmap, &other.bitmap)}
}

// All yields the ids. Those of nodes come in ascending order.
func (s *Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for key := range roaring64.Values(&s.bitmap) {
			if !yield(idOf(key)) {
				return
			}
		}
	}
}

// Batches yields the ids in lists of at most size.
func (s *Set) Batches(size int) iter.Seq[[]int64] { return batches.Of(s.All(), size) }

// MarshalText gives Roaring's portable form for 64 bits, in Base64.
func (s *Set) MarshalText() ([]byte, error) {
	s.bitmap.RunOptimize()
	text, err := s.bitmap.ToBase64()
	return []byte(text), err
}

// UnmarshalText reads what MarshalText wrote.
func (s *Set) UnmarshalText(text []byte) error {
	if _, err := s.bitmap.FromBase64(string(text)); err != nil {
		return err
	}
	return s.bitmap.Validate()
}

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
