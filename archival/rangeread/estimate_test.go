package rangeread_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestTheEstimateIsWithinATenthOfTheRange(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const seed = 1
	const orders = 18_000
	archive := archivedShop(t, seed, orders)

	var worst, worstSampled float64
	for _, request := range choices(seed, 60) {
		query, err := request.Parse(time.UTC)
		check(t, err)
		want, err := rangeread.Read(t.Context(), archive, query, discard{}, rangeread.Options{})
		check(t, err)

		estimate, err := rangeread.Estimate(t.Context(), archive, query)
		check(t, err)
		sampled, err := rangeread.EstimateBySampling(t.Context(), archive, query, int64(orders/3))
		check(t, err)
		for _, got := range []rangeread.Counts{estimate, sampled} {
			if largestError(got, want) > 0.1 {
				t.Errorf("%+v\n got %+v\nwant %+v", request, got, want)
			}
		}
		worst = max(worst, largestError(estimate, want))
		worstSampled = max(worstSampled, largestError(sampled, want))
	}
	t.Logf("the largest error is %.1f%%, and %.1f%% when all is sampled", 100*worst, 100*worstSampled)
}

// choices begins with those that are known to be hard, and adds so many at random.
func choices(seed uint64, more int) []rangeread.Request {
	requests := []rangeread.Request{
		{All: true},
		{All: true, Labels: []string{"Visit"}, Context: "linked", Neighbors: true},
		{From: "2020", To: "2020", Labels: []string{"Order"}, Context: "linked"},
		{All: true, Labels: []string{"Refund"}, Types: []string{"AT"}, Context: "linked"}, // It has no relationship.
		{From: "2020-Q2", To: "2021-Q1", Context: "linked", Neighbors: true},
		{All: true, Types: []string{"HAS"}, Context: "linked"}, // Some lines have become context since.
		{From: "2021", To: "2021"}, // It reaches past the cutoff.
	}
	periods := [][2]string{
		{"2020", "2020"}, {"2020-Q2", "2020-Q2"}, {"2020-07", "2021-06"}, {"2020-03-05", "2020-03-11"},
		{"2021", "2021"}, {"2020", "2021"}, {"", ""},
	}
	random := rand.New(rand.NewPCG(seed, 1))
	someOf := func(names []string) (some []string) {
		for range random.IntN(3) {
			some = append(some, names[random.IntN(len(names))])
		}
		return some
	}
	for range more {
		period := periods[random.IntN(len(periods))]
		requests = append(requests, rangeread.Request{
			From:      period[0],
			To:        period[1],
			All:       period[0] == "",
			Labels:    someOf(shopLabels),
			Types:     someOf(shopTypes),
			Neighbors: random.IntN(2) == 0,
			Context:   []string{"whole", "linked", "linked"}[random.IntN(3)],
		})
	}
	return requests
}

// largestError is the greatest countError of an estimate.
func largestError(got, want rangeread.Counts) float64 {
	return max(
		countError(got.Nodes, want.Nodes),
		countError(got.ContextNodes, want.ContextNodes),
		countError(got.Relationships, want.Relationships),
		countError(got.RelationshipsLeftOut, want.RelationshipsLeftOut),
	)
}

// smallCount is the count below which a sample meets too few entities to be within a tenth. No seed fixes the sample,
// since it depends on the order in which the documents reached Elasticsearch.
const smallCount = 300

// countError is a share of what is wanted, or of smallCount if that is more. It is infinite if only one count is zero.
func countError(got, want int64) float64 {
	if (got == 0) != (want == 0) {
		return math.Inf(1)
	}
	return math.Abs(float64(got-want)) / float64(max(want, smallCount))
}

type discard struct{}

func (discard) Nodes(context.Context, []rangeread.Node) error                 { return nil }
func (discard) Relationships(context.Context, []rangeread.Relationship) error { return nil }
