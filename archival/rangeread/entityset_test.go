package rangeread

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/archival/format"
)

func TestAnEntitySetAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := entitySet{}
		seen := map[format.Entity]bool{}
		// One bit each for id, store and tag makes entities collide often.
		for _, bits := range rapid.SliceOf(rapid.Uint32Max(7)).Draw(t, "entities") {
			entity := format.Entity{ID: int64(bits & 1), Store: format.Store(bits >> 1 & 1), Tag: bits >> 2}
			isNew := set.add(entity)
			if isNew == seen[entity] {
				t.Fatalf("%s: new is %t", entity, isNew)
			}
			seen[entity] = true
		}
	})
}
