package elastic

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestStretchesHoldEachIDOnceAndFitAnAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ids []int64
		var last int64
		for range rapid.IntRange(0, 4).Draw(t, "runs") {
			step := rapid.SampledFrom([]int64{1, 2, 3, 33, 1000}).Draw(t, "step")
			for range rapid.IntRange(1, 12_000).Draw(t, "length") {
				last += step
				ids = append(ids, last)
			}
		}
		lists := Stretches(slices.Clone(ids))
		if got := slices.Sorted(slices.Values(slices.Concat(lists...))); !slices.Equal(got, ids) {
			t.Fatalf("%d ids became %d", len(ids), len(got))
		}
		for _, list := range lists {
			if low, high := list[0], list[len(list)-1]; len(list) >= maxHits || (dense(low, high, len(list)) && high-low >= maxHits) {
				t.Fatalf("%d ids from %d to %d", len(list), low, high)
			}
		}
	})
}
