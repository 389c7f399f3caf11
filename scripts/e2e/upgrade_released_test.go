package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// These tests run the released program, so that the upgrade meets the very source that format 1 archived.

func TestUpgradeByARestore(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, storySettings)
	released := s.released()
	want := graphOfStory(t)
	source := s.useSource(testbed.Neo4j(t))
	released.useSource(source)
	tellStory(t, source, released)

	// The three carts have one user, and can only come back together without their constraint.
	carts := source.Run("SHOW CONSTRAINTS YIELD name, labelsOrTypes WHERE 'Cart' IN labelsOrTypes RETURN name")
	source.Run(fmt.Sprint("DROP CONSTRAINT ", carts[0]["name"]))
	// The first banner counts as deleted by the application.
	restoring := s.run(exitOK, "restore", "--all", "--include-deleted", "--yes", "--json")
	requireUpgrade(t, decode[struct{ Upgrade *runs.UpgradeReport }](restoring).Upgrade, mendedInStory)
	requireStory(t, source, want)
	released.run(exitFailed, "archive").says("has format 2")

	s.purge()
	requireCount(t, source, "(:Note {at: date('2019-05-01')})", 1) // Its hold still holds.
	requireCount(t, source, "(:Line)", 3)                          // The live one has none.
	s.verify(exitOK, leftMergedInStory)
}

const nightlySettings = `archive:
  before: 2023
  max_delete_percent: 100
  rules: [{label: Order, time: at, take_along: ["-HAS->"]}, {label: Payment, time: at}]`

func TestUpgradeOfManyNightsOfOrderLines(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const nights, orders = 60, 100
	const night = `UNWIND range(1, $orders) AS i
		CREATE (o:Order {uuid: $night + '-' + i, at: date('2020-01-01') + duration({days: $night})})
		FOREACH (line IN [1, 2] | CREATE (o)-[:HAS]->(:Line {sku: (i * line + $night * $night) % 7, qty: line}))`
	source := testbed.Neo4j(t)
	for n := range nights {
		source.Run(night, map[string]any{"night": n, "orders": orders})
	}
	want := source.Fingerprint()

	s := newSite(t, nightlySettings)
	source = s.useSource(testbed.Neo4j(t))
	var last runs.Report
	for n := range nights {
		source.Run(night, map[string]any{"night": n, "orders": orders})
		last = s.released().purge()
	}
	lines := func(graph *testbed.Graph) (all, shared int64) {
		return graph.Int("MATCH (l:Line) RETURN count(l)"),
			graph.Int("MATCH (l:Line) WHERE size([(l)<-[:HAS]-() | 1]) > 1 RETURN count(l)")
	}
	all, shared := lines(s.loadInto("--all"))
	t.Logf("before the upgrade: %d lines, of which %d are in several orders", all, shared)
	if shared == 0 {
		t.Fatal("format 1 merged no lines, so this shows nothing")
	}

	source = testbed.Neo4j(t)
	s.restore(exitOK, 3*orders, 2*orders, "--run", last.Run.String())
	t.Log(s.lastRun().Upgrade)
	s.verify(exitOK)
	s.restore(exitOK, 3*orders*(nights-1), 2*orders*(nights-1), "--all")
	requireGraph(t, source, want)
	if all, shared = lines(source); shared > 0 {
		t.Errorf("%d of %d lines are in several orders", shared, all)
	}
}

func TestUpgradeOfThreeNightsOfDevices(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const devices, customers = 523, 504
	s := newSite(t, nightlySettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE CONSTRAINT FOR (c:Customer) REQUIRE c.id IS UNIQUE")
	source.Run("CREATE CONSTRAINT FOR (c:Customer) REQUIRE c.email IS UNIQUE")
	source.Run(fmt.Sprintf(`UNWIND range(1, %d) AS i
		CREATE (:Device {fingerprint: 'f' + i, os: i %% 3, updatedAt: 0})-[:OF]->(:Placeholder {i: i})`, devices))
	source.Run(fmt.Sprintf("UNWIND range(1, %d) AS i CREATE (:Customer {id: i, email: 'c' + i})", customers))
	for night := 1; night <= 3; night++ {
		parameters := map[string]any{"night": night, "customers": customers}
		source.Run("MATCH (d:Device) WHERE d.os < 2 SET d.updatedAt = $night", parameters)
		source.Run("MATCH (c:Customer) WHERE c.id % 17 = $night SET c.email = 'new' + c.id", parameters)
		source.Run(`MATCH (d:Device)-->(p:Placeholder) MATCH (c:Customer {id: p.i % $customers + 1})
			CREATE (c)<-[:BY]-(:Payment {at: date({year: 2020, month: $night}), i: p.i})-[:WITH]->(d)`, parameters)
		s.released().purge()
	}
	neighbours := func() int64 {
		export := s.run(exitOK, "export", "--all", "--context", "linked", "--json", "--out", t.TempDir())
		return decode[rangeread.Counts](export).ContextNodes
	}
	t.Logf("before the upgrade: %d devices and customers", neighbours())

	t.Log(s.purge().Upgrade)
	s.verify(exitOK)
	if got := neighbours(); got != devices+customers {
		t.Errorf("the archive has %d devices and customers, want %d", got, devices+customers)
	}
	s.restore(exitOK, 3*devices, 6*devices, "--all")
	requireCount(t, source, "(d:Device) WHERE size([(d)<-[:WITH]-() | 1]) = 3", devices)
	requireCount(t, source, "(:Customer)", customers)
}

func TestAnUnfinishedRunOfFormat1IsTakenOver(t *testing.T) {
	testbed.SkipUnlessLong(t)
	command := []string{"archive", "--delete", "--yes"}
	for name, interrupt := range map[string]func(released *site, source *testbed.Graph){
		"in its copy": func(released *site, _ *testbed.Graph) {
			var bulks atomic.Int64
			released.startWatchingWrites(command, func(p *process, message testbed.Message) {
				if message == testbed.Bulk && bulks.Add(1) == 2 {
					p.kill()
				}
			}).expect(exitKilled)
		},
		"at a commit of its purge": func(released *site, source *testbed.Graph) {
			var p *process
			started := make(chan struct{})
			before := nodeCount(source)
			url := commitFaultProxy(t, source, func(int64) testbed.Fault {
				if nodeCount(source) == before {
					return testbed.NoFault
				}
				<-started
				p.kill()
				return testbed.LoseAnswer
			})
			p = released.withEnv("COLDGRAPH_NEO4J_URL", url).start(command...)
			close(started)
			p.expect(exitKilled)
		},
	} {
		t.Log("killed", name)
		const night = `UNWIND range(1, 600) AS i
			CREATE (:Order {uuid: $night + '-' + i, at: date({year: 2020, month: $night})})-[:HAS]->(:Line {qty: 1})`
		source := testbed.Neo4j(t)
		source.Run(night, map[string]any{"night": 1})
		source.Run(night, map[string]any{"night": 2})
		want := source.Fingerprint()

		s := newSite(t, nightlySettings+"\n  batch_size: 100")
		source = s.useSource(testbed.Neo4j(t))
		source.Run(night, map[string]any{"night": 1})
		lines := source.Run("MATCH (l:Line) RETURN collect(id(l)) AS ids")[0]
		s.released().purge()
		fillIDs(t, source, lines["ids"].([]any))
		source.Run(`UNWIND range(1, 600) AS i MATCH (l) WHERE id(l) = $ids[i - 1] REMOVE l:Filler SET l:Line, l.qty = 1
			CREATE (:Order {uuid: '2-' + i, at: date('2020-02-01')})-[:HAS]->(l)`, lines)
		source.Run("MATCH (n:Filler) CALL { WITH n DELETE n } IN TRANSACTIONS")
		interrupt(s.released(), source)
		if state := s.lastRun().State; state == runs.Finished {
			t.Fatalf("the run is %s", state)
		}

		if mended := s.purge().Upgrade; mended.Parted.Nodes == 0 {
			t.Errorf("format 1 merged no lines, so this shows little: %v", mended)
		}
		requireGraph(t, source, nil)
		s.verify(exitOK)
		s.restore(exitOK, 2400, 1200, "--all")
		requireGraph(t, source, want)
		requireCount(t, source, "(l:Line) WHERE size([(l)<-[:HAS]-() | 1]) = 1", 1200)
	}
}

// fillIDs creates nodes with the label Filler until those have all of these ids.
func fillIDs(t *testing.T, graph *testbed.Graph, ids []any) {
	lacking := map[int64]bool{}
	for _, id := range ids {
		lacking[id.(int64)] = true
	}
	(&story{t: t, graph: graph}).createUntil(createFillers, func(id int64) bool {
		delete(lacking, id)
		return len(lacking) == 0
	})
}
