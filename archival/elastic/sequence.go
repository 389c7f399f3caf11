package elastic

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// fieldSequence is the server's own count of the writes to a shard. Documents with consecutive numbers lie together on
// disk, so a range of them is far cheaper to read than as many scattered documents.
const fieldSequence fieldName = "_seq_no"

const (
	// fullScanChunkSize is about how many documents one scroll reads, and so how many are read again if it is lost.
	fullScanChunkSize = 50_000
	// sampleChunkSize is the most consecutive documents that a sample takes. Each such chunk has a scroll of its own,
	// since the server reads a page several times faster if it has no gaps.
	sampleChunkSize = 2500
)

// chunksBySequence divides a random share of a selection into chunks, and counts the whole selection.
func (a *Archive) chunksBySequence(
	ctx context.Context, kind format.Kind, filter queryFilter, share float64,
) (chunks []scanChunk, total int64, err error) {
	uncut, err := a.chunksOf(ctx, kind, filter)
	if err != nil {
		return nil, 0, err
	}
	limits, err := a.sequenceLimits(ctx, a.aliasOf(kind))
	if err != nil {
		return nil, 0, err
	}
	for _, whole := range uncut {
		total += whole.count
		var ranges []queryFilter
		if share < 1 {
			ranges = sampledRanges(limits[whole.index], share, rand.Float64())
		} else {
			ranges = evenRanges(limits[whole.index], whole.count/fullScanChunkSize+1)
		}
		for _, inRange := range ranges {
			chunks = append(chunks, whole.narrowed(inRange))
		}
	}
	return chunks, total, nil
}

// sequenceLimits returns, for each index behind a name, a number above the sequence numbers of all its documents.
// It leaves out an empty index.
func (a *Archive) sequenceLimits(ctx context.Context, name string) (map[string]int64, error) {
	last := object{"last": object{"max": object{"field": fieldSequence}}}
	answer, err := a.search(ctx, name, object{"size": 0, "aggs": object{"indices": byIndex(last)}})
	if err != nil {
		return nil, err
	}
	limits := map[string]int64{}
	for _, bucket := range answer.Get("aggregations.indices.buckets").Array() {
		index := ownName(bucket.Get("key").Str)
		limits[index] = max(0, bucket.Get("last.value").Int()) + 1
	}
	return limits, nil
}

// inSequenceRange selects what an archival.SequenceRange stands for.
func inSequenceRange(r archival.SequenceRange) queryFilter {
	to := r.To
	if to >= r.Limit {
		to = math.MaxInt64
	}
	if r.From == 0 {
		// The negation also selects documents that have no sequence number.
		return not(between(fieldSequence, to, math.MaxInt64))
	}
	return between(fieldSequence, r.From, to)
}

// evenRanges divides the sequence numbers below limit into count ranges of equal length.
func evenRanges(limit, count int64) []queryFilter {
	var ranges []queryFilter
	for i := range count {
		next := archival.SequenceRange{From: limit * i / count, To: limit * (i + 1) / count, Limit: limit}
		ranges = append(ranges, inSequenceRange(next))
	}
	return ranges
}

// sampledRanges divides the sequence numbers below limit into equal periods, and selects the same share of each.
// The phase, from 0 to 1, says where in its period a range begins. With a random phase, every number has the same
// chance to be selected, however few there are.
func sampledRanges(limit int64, share, phase float64) []queryFilter {
	periods := int64(float64(limit)*share)/sampleChunkSize + 1
	periodLength := float64(limit) / float64(periods)
	var ranges []queryFilter
	// The range of the period before the first may reach into the first.
	for period := int64(-1); period < periods; period++ {
		start := (float64(period) + phase) * periodLength
		from := max(0, int64(math.Ceil(start)))
		to := int64(math.Ceil(start + share*periodLength))
		if from < to {
			ranges = append(ranges, between(fieldSequence, from, to))
		}
	}
	return ranges
}
