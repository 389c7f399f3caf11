package e2e

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/plan"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// TestThePlanIsThePurgeThatFollows grows a random graph over some nights. Each night it compares the plan with the
// report of the purge, and both with what has become of the source. Some purges are then restored, under a hold.
func TestThePlanIsThePurgeThatFollows(t *testing.T) {
	testbed.SkipUnlessLong(t)
	seen := map[runs.Reason]bool{}
	for seed := range uint64(40) {
		t.Run("seed "+strconv.FormatUint(seed, 10), func(t *testing.T) {
			s := newSite(t, "")
			graph := &randomGraph{Graph: s.useSource(testbed.Neo4j(t)), random: rand.New(rand.NewPCG(seed, 17))}
			for night := range 3 {
				graph.grow()
				s.configure(graph.settings())
				report := requirePlanComesTrue(s, graph.Graph)
				for reason := range report.KeptReasons {
					seen[reason] = true
				}
				if night == 0 && report.Deleted().Total() > 0 {
					s.run(exitOK, "restore", "--yes", "--run", report.Run.String())
				}
			}
		})
	}
	for _, reason := range []runs.Reason{
		runs.KeptByNewerData, runs.KeptProtected, runs.KeptWithEnds, runs.KeptNotArchivable,
	} {
		if !seen[reason] {
			t.Errorf("no night kept anything as %s", reason)
		}
	}
}

func requirePlanComesTrue(s *site, source *testbed.Graph) runs.Report {
	s.t.Helper()
	before := readOutline(source)
	planning := s.start("plan", "--json")
	planning.wait()
	planned := decode[plan.Plan](planning)
	purging := s.start("archive", "--delete", "--yes", "--json")
	purging.wait()
	report := decode[runs.Report](purging)
	deleted, effects := before.changesTo(readOutline(source))

	if refusal := planned.Refusal(); refusal != nil || report.State != runs.Finished {
		requireEqual(s.t, "the plan passes", refusal == nil, report.State == runs.Finished)
		requireEqual(s.t, "what a refused run deletes", deleted, runs.Breakdown{})
		return report
	}
	var planDeletes, planKeeps, runDeletes, runKeeps runs.Breakdown
	add := func(kind format.Kind, outlooks map[string]*plan.Outlook, counts map[string]*runs.Counts) {
		for name, outlook := range outlooks {
			countIfAny(&planDeletes, kind, name, outlook.Deleted)
			countIfAny(&planKeeps, kind, name, outlook.Kept)
		}
		for name, count := range counts {
			countIfAny(&runDeletes, kind, name, count.Deleted)
			countIfAny(&runKeeps, kind, name, count.Kept)
		}
	}
	add(format.KindNode, planned.Labels, report.Labels)
	add(format.KindRelationship, planned.Types, report.Types)
	requireEqual(s.t, "the plan's deletions", planDeletes, deleted)
	requireEqual(s.t, "their total", planned.Deleted(), deleted.EntityCounts)
	requireEqual(s.t, "the report's deletions", runDeletes, deleted)
	requireEqual(s.t, "what the plan keeps", planKeeps, runKeeps)
	requireEqual(s.t, "the plan's reasons", planned.KeptCounts, report.KeptCounts)
	requireEqual(s.t, "the plan's side effects", planned.SideEffects, effects)
	requireEqual(s.t, "the report's side effects", report.SideEffects, effects)
	return report
}

func countIfAny(counts *runs.Breakdown, kind format.Kind, name string, count int64) {
	if count != 0 {
		counts.Count(format.IndexKey{Kind: kind, Name: name}, count)
	}
}

// An outline is a randomGraph as the source has it, with each entity under its number.
type outline struct {
	labels        map[int64]string
	relationships map[int64]outlinedRelationship
}

type outlinedRelationship struct {
	name string
	ends [2]int64
}

func readOutline(source *testbed.Graph) outline {
	o := outline{labels: map[int64]string{}, relationships: map[int64]outlinedRelationship{}}
	number := func(value any) int64 { n, _ := value.(int64); return n }
	for _, row := range source.Run("MATCH (n) WHERE NOT n:_Coldgraph RETURN n.n AS n, n.countedAs AS label") {
		o.labels[number(row["n"])] = fmt.Sprint(row["label"])
	}
	for _, row := range source.Run("MATCH (a)-[r]->(b) RETURN r.n AS n, type(r) AS type, a.n AS a, b.n AS b") {
		ends := [2]int64{number(row["a"]), number(row["b"])}
		o.relationships[number(row["n"])] = outlinedRelationship{name: fmt.Sprint(row["type"]), ends: ends}
	}
	return o
}

func (o outline) changesTo(after outline) (deleted runs.Breakdown, effects runs.SideEffects) {
	for n, label := range o.labels {
		if _, stays := after.labels[n]; !stays {
			countIfAny(&deleted, format.KindNode, label, 1)
		}
	}
	isolated := map[int64]string{}
	for n, relationship := range o.relationships {
		if _, stays := after.relationships[n]; stays {
			continue
		}
		countIfAny(&deleted, format.KindRelationship, relationship.name, 1)
		for _, end := range relationship.ends {
			if label, stays := after.labels[end]; stays {
				effects.CountLost(label, relationship.name, 1)
				isolated[end] = label
			}
		}
	}
	for _, relationship := range after.relationships {
		delete(isolated, relationship.ends[0])
		delete(isolated, relationship.ends[1])
	}
	for _, label := range isolated {
		effects.CountIsolated(label, 1)
	}
	return deleted, effects
}
