package audit

import (
	"context"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	// pieceSize is how many documents one scroll reads, and so how many are read again if it is lost.
	pieceSize = 50_000
	// A sample takes one stretch from every period, so that it meets damage that lies together.
	samplePeriod = 10_000
	maxPeriods   = 200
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
		limit, count := limits[part.Index], int64(float64(part.Count)*share)/pieceSize+1
		if share < 1 {
			part = part.Narrow(sample(limit, share, rand.Float64()))
		}
		if count == 1 {
			pieces = append(pieces, part)
			continue
		}
		for i := range count {
			pieces = append(pieces, part.Narrow(elastic.Stripe(limit*i/count, limit*(i+1)/count, limit)))
		}
	}
	return pieces, total, err
}

// sample selects stretches of the sequence numbers below limit. Over all phases from 0 to 1, each number is in the
// given share of the samples, however few there are.
func sample(limit int64, share, phase float64) elastic.Filter {
	periods := min(limit/samplePeriod+1, maxPeriods)
	length := float64(limit) / float64(periods)
	var stretches []elastic.Filter
	for i := int64(-1); i < periods; i++ {
		start := (float64(i) + phase) * length
		stretches = append(stretches, elastic.Span(elastic.Sequence, int64(math.Ceil(start)), int64(math.Ceil(start+share*length))))
	}
	return elastic.Or(stretches...)
}

// A hashSet takes eight bytes for each member. It must be sorted before it is asked.
type hashSet []uint64

var seed = maphash.MakeSeed()

func (s hashSet) has(hash uint64) bool {
	_, found := slices.BinarySearch(s, hash)
	return found
}

func nodeHash(entity format.Entity) uint64 { return maphash.Comparable(seed, entity) }

// versionHash tells nodes from relationships, which are numbered apart.
func versionHash(kind format.Kind, ref format.Ref) uint64 {
	if kind == format.Link {
		return ^maphash.Comparable(seed, ref)
	}
	return maphash.Comparable(seed, ref)
}
