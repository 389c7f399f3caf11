package elastic

import (
	"fmt"
	"slices"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
)

// archiveOfEvents returns an archive whose only index has one shard, and nodes with the ids from zero up to count.
func archiveOfEvents(t *testing.T, count int64) *Archive {
	t.Helper()
	f := newFixture(t)
	f.storeEvents(count)
	return f.Archive
}

func sourceIDsIn(t *testing.T, archive *Archive, source scanChunk) []int64 {
	t.Helper()
	var ids []int64
	err := archive.readChunkHeaders(t.Context(), source, func(headers []format.Header) error {
		for _, header := range headers {
			ids = append(ids, header.Source.ID)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestSamplesDifferAndReachEveryDocument(t *testing.T) {
	const documents = 1000
	const staleLimit = 800 // as if the others were written after the limit was read
	archive := archiveOfEvents(t, documents)
	uncut, err := archive.chunksOf(t.Context(), format.KindNode, and())
	if err != nil {
		t.Fatal(err)
	}
	whole := uncut[0]

	var sampled, scanned []int64
	for quarter := range 4 {
		phase := 0.125 + float64(quarter)/4
		inSample := or(sampledRanges(documents, 0.25, phase)...)
		sampled = append(sampled, sourceIDsIn(t, archive, whole.narrowed(inSample))...)

		inQuarter := evenRanges(staleLimit, 4)[quarter]
		scanned = append(scanned, sourceIDsIn(t, archive, whole.narrowed(inQuarter))...)
	}
	for _, ids := range [][]int64{sampled, scanned} {
		slices.Sort(ids)
		if len(ids) != documents || len(slices.Compact(ids)) != documents {
			t.Errorf("four quarters hold %d documents, and not each once", len(ids))
		}
	}

	firstChunks := map[string]bool{}
	for range 8 {
		chunks, _, err := archive.chunksBySequence(t.Context(), format.KindNode, and(), 0.01)
		if err != nil {
			t.Fatal(err)
		}
		firstChunks[fmt.Sprint(sourceIDsIn(t, archive, chunks[0]))] = true
	}
	if len(firstChunks) == 1 {
		t.Error("eight samples are the same")
	}
}
