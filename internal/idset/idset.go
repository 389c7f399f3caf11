// Package idset keeps a set of Neo4j ids in little memory.
package idset

import (
	"iter"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/coldgraph/coldgraph/internal/batches"
)

// A Set takes about one bit for each id where they are dense, two bytes where they are not, and some 30 bytes for a
// hashed id. The zero Set is empty. It must not be copied once it is in use.
type Set struct {
	bitmap roaring64.Bitmap
	// hashed has the ids that an import has made up. No two lie close, so the time to add them to a bitmap would grow
	// with the square of their number.
	hashed map[int64]struct{}
}

// Add puts an id into the set.
func (s *Set) Add(id int64) {
	if !looksHashed(id) {
		s.bitmap.Add(keyOf(id))
		return
	}
	if s.hashed == nil {
		s.hashed = map[int64]struct{}{}
	}
	s.hashed[id] = struct{}{}
}

// AddAll puts in every id of another set.
func (s *Set) AddAll(other *Set) {
	s.bitmap.Or(&other.bitmap)
	for id := range other.hashed {
		s.Add(id)
	}
}

// Remove takes an id out of the set, if it is there.
func (s *Set) Remove(id int64) {
	s.bitmap.Remove(keyOf(id))
	delete(s.hashed, id)
}

// RemoveAll removes every id of another set.
func (s *Set) RemoveAll(other *Set) {
	s.bitmap.AndNot(&other.bitmap)
	for id := range other.hashed {
		delete(s.hashed, id)
	}
}

// Has reports whether the set holds an id.
func (s *Set) Has(id int64) bool {
	if !looksHashed(id) {
		return s.bitmap.Contains(keyOf(id))
	}
	_, has := s.hashed[id]
	return has
}

// Len counts the ids.
func (s *Set) Len() int64 { return int64(s.bitmap.GetCardinality()) + int64(len(s.hashed)) }

// Clone returns a copy that changes on its own.
func (s *Set) Clone() *Set { return &Set{bitmap: *s.bitmap.Clone(), hashed: maps.Clone(s.hashed)} }

// Intersection returns the ids that both sets hold. It is quickest if the other set is the smaller.
func (s *Set) Intersection(other *Set) *Set {
	both := &Set{bitmap: *roaring64.And(&s.bitmap, &other.bitmap)}
	for id := range other.hashed {
		if s.Has(id) {
			both.Add(id)
		}
	}
	return both
}

// All yields the ids. Those of Neo4j's nodes come in ascending order.
func (s *Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for key := range roaring64.Values(&s.bitmap) {
			if !yield(idOf(key)) {
				return
			}
		}
		for _, id := range s.sortedHashed() {
			if !yield(id) {
				return
			}
		}
	}
}

func (s *Set) sortedHashed() []int64 { return slices.Sorted(maps.Keys(s.hashed)) }

// Batches yields the ids in lists of at most size.
func (s *Set) Batches(size int) iter.Seq[[]int64] { return batches.Of(s.All(), size) }
