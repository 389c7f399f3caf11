package elastic

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestGroupsHoldEachIDOnceAndFitAnAnswer(t *testing.T) {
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
		groups := groupIDs(slices.Clone(ids))
		if got := slices.Sorted(slices.Values(slices.Concat(groups...))); !slices.Equal(got, ids) {
			t.Fatalf("%d ids became %d", len(ids), len(got))
		}
		for _, group := range groups {
			low, high := group[0], group[len(group)-1]
			rangeTooWide := closeTogether(low, high, len(group)) && high-low >= maxHits
			if len(group) >= maxHits || rangeTooWide {
				t.Fatalf("%d ids from %d to %d", len(group), low, high)
			}
		}
	})
}
