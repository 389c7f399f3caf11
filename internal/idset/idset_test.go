package idset

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestASetGivesBackItsIDs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var set Set
	want := map[int64]bool{}
	for range 2000 {
		for _, id := range []int64{random.Int64N(5000), random.Int64(), 1<<60 + random.Int64N(200)<<nodeBits + 7} {
			set.Add(id)
			want[id] = true
		}
	}

	text, err := set.MarshalText()
	var stored Set
	if err != nil || stored.UnmarshalText(text) != nil {
		t.Fatalf("the set was not stored: %v", err)
	}
	if !slices.Equal(slices.Sorted(stored.All()), slices.Sorted(maps.Keys(want))) || stored.Len() != int64(len(want)) {
		t.Errorf("%d ids came back as %d others", len(want), stored.Len())
	}
	if stored.Has(1<<60+100<<nodeBits+8) || !stored.Has(1<<60+100<<nodeBits+7) {
		t.Error("the set mistakes the relationships of one node for those of another")
	}
}

func TestTheRelationshipsOfADenseNodeTakeLittleRoom(t *testing.T) {
	const count = 100_000
	var set Set
	for number := range int64(count) {
		set.Add(1<<60 + number<<nodeBits + 7)
	}
	if bytes := set.bitmap.GetSizeInBytes(); bytes > count {
		t.Errorf("%d ids take %d bytes", count, bytes)
	}
}
