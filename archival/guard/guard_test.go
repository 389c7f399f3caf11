package guard

import (
	"context"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

func TestAResultThatNoGuardGaveRefuses(t *testing.T) {
	if err := FirstRefusal(Pass(MinAge, "old enough"), Result{}); !archival.IsRefusal(err) {
		t.Errorf("a zero result gave %v", err)
	}
}

// A sizes is a source that has so many of each label and type.
type sizes map[string]int64

func (s sizes) CountLive(_ context.Context, key format.IndexKey) (int64, error) {
	return s[key.Name], nil
}

func TestTheLargestShareDecides(t *testing.T) {
	source := sizes{"Order": 1000, "Refund": 200, "PAID": 9000, "OWNS": 1000}
	cases := []struct {
		name      string
		due, kept map[string]int64
		want      string
	}{
		{name: "nothing is due", want: "passes: nothing"},
		{name: "at the limit", due: map[string]int64{"Order": 250}, want: "passes: 250 of the 1,000 Order nodes"},
		{name: "a label is over it", due: map[string]int64{"Order": 251}, want: "refuses: 251 of the 1,000 Order"},
		{name: "a type is over it", due: map[string]int64{"OWNS": 900}, want: "refuses: 900 of the 1,000 OWNS"},
		{name: "too few to weigh alone", due: map[string]int64{"Refund": 100}, want: "passes: 100 of the 1,200 nodes"},
		{name: "just enough", due: map[string]int64{"Refund": 101}, want: "refuses: 101 of the 200 Refund nodes"},
		{
			name: "only the sum is over it", due: map[string]int64{"Order": 250, "Refund": 100},
			want: "refuses: 350 of the 1,200 nodes that the rules match",
		},
		{
			name: "the excess is kept", due: map[string]int64{"Order": 900, "OWNS": 900},
			kept: map[string]int64{"Order": 700, "OWNS": 900}, want: "passes: 200 of the 1,000 Order",
		},
	}
	keyOf := func(name string) format.IndexKey {
		if name == strings.ToUpper(name) {
			return format.IndexKey{Kind: format.KindRelationship, Name: name}
		}
		return format.IndexKey{Kind: format.KindNode, Name: name}
	}
	for _, c := range cases {
		tally := runs.NewTally()
		tally.Matched = 1200
		tally.MatchedRelationships = 10_000
		var kept Kept
		for name, due := range c.due {
			tally.Count(keyOf(name), runs.Counts{Due: due})
			kept.Count(keyOf(name), c.kept[name])
		}
		tally.DueByType = tally.Relationships.Due
		kept.DueByThemselves = kept.EntityCounts

		result, err := PercentCheck{Source: source, Tally: &tally, Max: 25}.Check(t.Context(), kept)
		got := "refuses: " + result.Reason
		if result.Passes {
			got = "passes: " + result.Reason
		}
		if err != nil || !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}
