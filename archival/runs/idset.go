package runs

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
)

const setChunk = 4096

// An IDSet takes one bit for each id, and nothing for wide gaps.
type IDSet map[int64]*[setChunk / 64]uint64

// Add puts an id into the set.
func (s IDSet) Add(id int64) {
	if s[id/setChunk] == nil {
		s[id/setChunk] = new([setChunk / 64]uint64)
	}
	s[id/setChunk][id%setChunk/64] |= 1 << (id % 64)
}

// Has reports whether the set holds an id.
func (s IDSet) Has(id int64) bool {
	chunk := s[id/setChunk]
	return chunk != nil && chunk[id%setChunk/64]&(1<<(id%64)) != 0
}

func (s IDSet) count() (n int64) {
	for range s.all() {
		n++
	}
	return n
}

func (s IDSet) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, number := range slices.Sorted(maps.Keys(s)) {
			for i, word := range s[number] {
				for ; word != 0; word &= word - 1 {
					if !yield(number*setChunk + int64(64*i+bits.TrailingZeros64(word))) {
						return
					}
				}
			}
		}
	}
}
