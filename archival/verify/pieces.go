package verify

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	// pieceSize is how many documents one scroll reads, and so how many are read again if it is lost.
	pieceSize = 50_000
	// stretchSize is the most neighbours that a sample reads together. Each stretch has a scroll of its own, since the
	// server reads a page several times faster if it has no gaps.
	stretchSize = 2500
)

// pieces divides a random share of a selection among scrolls, and counts the whole selection.
func pieces(ctx context.Context, archive *elastic.Archive, kind format.Kind, filter elastic.Filter, share float64) (pieces []elastic.Part, total int64, err error) {
	parts, err := archive.Parts(ctx, kind, filter)
	if err != nil {
		return nil, 0, err
	}
	limits, err := archive.SequenceLimits(ctx, kind)
	for _, part := range parts {
		total += part.Count
		filters := stripes(limits[part.Index], part.Count/pieceSize+1)
		if share < 1 {
			filters = sample(limits[part.Index], share, rand.Float64())
		}
		for _, filter := range filters {
			pieces = append(pieces, part.Narrow(filter))
		}
	}
	return pieces, total, err
}

// stripes cuts the sequence numbers below limit into so many parts.
func stripes(limit, count int64) (filters []elastic.Filter) {
	for i := range count {
		filters = append(filters, elastic.Stripe(limit*i/count, limit*(i+1)/count, limit))
	}
	return filters
}

// sample selects evenly spaced stretches of the sequence numbers below limit. Over all phases from 0 to 1, each number
// is in the given share of the samples, however few there are.
func sample(limit int64, share, phase float64) (stretches []elastic.Filter) {
	periods := int64(float64(limit)*share)/stretchSize + 1
	length := float64(limit) / float64(periods)
	for i := int64(-1); i < periods; i++ {
		start := (float64(i) + phase) * length
		if from, to := max(0, int64(math.Ceil(start))), int64(math.Ceil(start+share*length)); from < to {
			stretches = append(stretches, elastic.Span(elastic.Sequence, from, to))
		}
	}
	return stretches
}
