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

func TestHashedIDsStayOutOfTheBitmap(t *testing.T) {
	const count = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	var all, half Set
	for i := range count {
		id := random.Int64() >> 1
		all.Add(id)
		if i%2 == 0 {
			half.Add(id)
		}
	}
	if inBitmap := all.bitmap.GetCardinality(); inBitmap > count/100 {
		t.Errorf("the bitmap has %d of %d", inBitmap, count)
	}

	rest := all.Clone()
	rest.RemoveAll(&half)
	if rest.Len() != count/2 || rest.Intersection(&half).Len() != 0 || all.Intersection(&half).Len() != count/2 {
		t.Errorf("%d less %d leaves %d", all.Len(), half.Len(), rest.Len())
	}
	rest.AddAll(&half)
	if !slices.Equal(slices.Collect(rest.All()), slices.Collect(all.All())) {
		t.Error("the two halves are not the whole")
	}
	for id := range all.All() {
		rest.Remove(id)
	}
	if rest.Len() != 0 {
		t.Errorf("%d ids were not removed", rest.Len())
	}
}

func BenchmarkAddHashedIDs(b *testing.B) {
	for b.Loop() {
		var set Set
		for range 400_000 {
			set.Add(rand.Int64() >> 1)
		}
	}
}
