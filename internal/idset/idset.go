// Package idset keeps a set of Neo4j ids in little memory.
package idset

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
)

const (
	idsPerWord  = 64
	idsPerBlock = 512
)

type block [idsPerBlock / idsPerWord]uint64

// A Set takes under two bits for each id where they are dense, and about 100 bytes for one that lies far from others.
// Make one with Set{}.
type Set map[int64]*block

// position says where the bit of an id is.
func position(id int64) (blockNumber, word int64, bit uint64) {
	return id / idsPerBlock, id % idsPerBlock / idsPerWord, 1 << (id % idsPerWord)
}

// Add puts an id into the set.
func (s Set) Add(id int64) {
	number, word, bit := position(id)
	if s[number] == nil {
		s[number] = new(block)
	}
	s[number][word] |= bit
}

// Has reports whether the set holds an id.
func (s Set) Has(id int64) bool {
	number, word, bit := position(id)
	return s[number] != nil && s[number][word]&bit != 0
}

// Len counts the ids.
func (s Set) Len() (count int64) {
	for _, words := range s {
		for _, word := range words {
			count += int64(bits.OnesCount64(word))
		}
	}
	return count
}

// All yields the ids in ascending order.
func (s Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, number := range slices.Sorted(maps.Keys(s)) {
			for i, word := range s[number] {
				first := number*idsPerBlock + int64(i*idsPerWord)
				for word != 0 {
					lowest := bits.TrailingZeros64(word)
					if !yield(first + int64(lowest)) {
						return
					}
					word &^= 1 << lowest
				}
			}
		}
	}
}
