package guard

import (
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

func TestAResultThatNoGuardGaveRefuses(t *testing.T) {
	if err := FirstRefusal(Pass(MinAge, "old enough"), Result{}); !archival.IsRefusal(err) {
		t.Errorf("a zero result gave %v", err)
	}
}

func TestTheLargerShareDecides(t *testing.T) {
	const limit = 25
	cases := []struct {
		name                 string
		nodes, relationships int64 // due, of 100 each
		exempt               Exempt
		passes               bool
	}{
		{name: "nothing is due", passes: true},
		{name: "both at the limit", nodes: 25, relationships: 25, passes: true},
		{name: "one node too many", nodes: 26, relationships: 1},
		{name: "one relationship too many", nodes: 1, relationships: 26},
		{name: "the excess is exempt", nodes: 30, exempt: Exempt{Nodes: 5}, passes: true},
		{name: "more is exempt than due", nodes: 30, exempt: Exempt{Nodes: 40}, passes: true},
	}
	for _, c := range cases {
		tally := &runs.Tally{Matched: 100, MatchedRelationships: 100, DueByType: c.relationships}
		tally.Nodes.Due = c.nodes
		if result := CheckPercent(tally, c.exempt, limit); result.Passes != c.passes {
			t.Errorf("%s: %+v", c.name, result)
		}
	}
}
