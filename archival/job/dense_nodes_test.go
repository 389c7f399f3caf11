package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestDenseNodesAreDeletedInParts(t *testing.T) {
	const relationships = 2*purge.MaxBatchRelationships + 100
	f := newFixture(t, eventRule)
	f.do(fmt.Sprintf(`CREATE (hub:Event {name: 'hub', uuid: 1, at: OLD}), (h:Hub {name: 'h'}),
		(:Event {name: 'after', at: OLD})-[:U]->(hub), (hub)-[:U]->(hub)
		WITH hub, h UNWIND range(1, %d) AS i CREATE (hub)-[:T]->(h)`, relationships))
	liveRelationships := func() int64 { return f.Int("MATCH ()-[r:T]->() RETURN count(r)") }

	// One newer neighbour keeps the dense node whole.
	f.do("MATCH (hub {name: 'hub'}) CREATE (hub)-[:U]->(:Event {name: 'new', at: NEW})")
	equal(t, "kept by newer data", f.purge().KeptReasons[runs.KeptByNewerData], 1)
	equal(t, "live relationships", liveRelationships(), relationships)

	// An edit before the second transaction brings back what the first has deleted.
	f.do("MATCH (n {name: 'new'}) DETACH DELETE n")
	transactions := 0
	f.job.hooks.At = func(moment purge.Moment) {
		if moment != purge.BeforeLock {
			return
		}
		transactions++
		if transactions == 2 {
			f.do("MATCH (hub {name: 'hub'}) SET hub.at = NEW")
		}
	}
	report := f.purge()
	equal(t, "kept as not due", report.KeptReasons[runs.KeptNotDue], 1)
	equal(t, "incomplete", report.Incomplete(), 0)
	equal(t, "deleted relationships", report.Relationships.Deleted, 0)
	equal(t, "live relationships after the edit", liveRelationships(), relationships)

	f.do("MATCH (hub {name: 'hub'}) SET hub.at = OLD")
	f.purge()
	f.wantGraphs("h", "hub h after new after-U->hub hub-U->hub hub-U->new"+strings.Repeat(" hub-T->h", relationships))
}

// The run is stopped while the locked dense node is all that is left to do.
func TestAPostponedDenseNodeIsPurgedOnResume(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(fmt.Sprintf(`CREATE (hub:Event {name: 'hub', at: OLD}), (h:Hub {name: 'h'})
		FOREACH (i IN range(0, %d) | CREATE (hub)-[:T]->(h))`, purge.MaxBatchRelationships))
	open := f.Begin("MATCH (hub:Event) SET hub:Seen")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && f.job.Meter.Read().Phase != string(runs.StageRemoveHidden) {
			time.Sleep(10 * time.Millisecond)
		}
		interrupt()
	}()
	f.job.Delete = true
	if _, err := f.job.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	open.Commit()
	equal(t, "deleted", f.purge().Relationships.Deleted, purge.MaxBatchRelationships+1)
	f.wantSource("h")
}

func TestAPartlyDeletedDenseNodeGetsItsRelationshipsBack(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const (
		relationships = purge.MaxBatchRelationships - 10
		dependents    = 30
	)
	cases := []struct{ name, change, settings string }{
		{
			name:     "a newer neighbour",
			change:   "MATCH (hub {name: 'hub'}) CREATE (hub)-[:U]->(:Event {name: 'new', at: NEW})",
			settings: takeAlongRule,
		},
		{
			name:     "other rules",
			change:   "RETURN 1",
			settings: "rules: [{label: Other, time: at}]",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, takeAlongRule)
			f.do(fmt.Sprintf(`CREATE (hub:Event {name: 'hub', at: OLD}), (h:Hub {name: 'h'})
				FOREACH (i IN range(1, %d) | CREATE (hub)-[:HAS]->(:Line {name: 'line', v: i}))
				FOREACH (i IN range(1, %d) | CREATE (hub)-[:T {v: i}]->(h))`, dependents, relationships))
			ctx, interrupt := context.WithCancel(t.Context())
			f.onceAt(purge.AfterHiding, interrupt)
			f.job.Delete = true
			stopped, err := f.job.Run(ctx)
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("the interrupted run gave %v", err)
			}
			if stopped.Relationships.Deleted != purge.MaxBatchRelationships || f.hiddenNodes() == 0 {
				t.Fatalf("the interrupted run gave %+v, and left %d nodes hidden", stopped, f.hiddenNodes())
			}

			f.do(c.change)
			f.configure(c.settings)
			equal(t, "incomplete", f.purge().Incomplete(), 0)
			distinctPlusAll := f.Int("MATCH (:Event)-[r:T]->(:Hub) RETURN count(DISTINCT r.v) + count(r)")
			equal(t, "distinct relationships plus all", distinctPlusAll, 2*relationships)
			equal(t, "dependents", f.Int("MATCH (:Event)-[:HAS]->(l:Line) RETURN count(l)"), dependents)

			// The archive knows the relationships that went back, so a copy adds none of them again.
			f.configure(takeAlongRule)
			f.copy()
			equal(t, "archived entities", len(f.archived()), len(f.live()))
		})
	}
}

func TestADenseNodeOfHalfAMillionRelationships(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const relationships = 500_000
	source := testbed.StartNeo4j(t, map[string]string{
		"NEO4J_db_memory_transaction_max": "64m",
		"NEO4J_server_jvm_additional":     "-XX:+UseG1GC",
	})
	f := newFixtureOn(t, source, eventRule)
	f.do("CREATE (:Event {name: 'hub', at: OLD})")
	f.do("UNWIND range(1, 1000) AS i CREATE (:Leaf {name: 'leaf', uuid: i})")
	f.do(fmt.Sprintf(`MATCH (hub:Event), (leaf:Leaf)
		CALL { WITH hub, leaf UNWIND range(1, %d) AS i CREATE (hub)-[:T {v: i}]->(leaf) }
		IN TRANSACTIONS OF 20 ROWS`, relationships/1000))
	process := f.command(eventRule, "archive", "--delete", "--yes")
	if printed, err := process.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	archived, err := f.job.Archive.CountAll(t.Context())
	f.check(err)
	equal(t, "nodes left", f.Int("MATCH (n) WHERE NOT n:_Coldgraph RETURN count(n)"), 1000)
	equal(t, "archived relationships", archived.Relationships, relationships)
	t.Logf("the process used %+v", process.ProcessState.SysUsage())
}

func TestADenseNodeIsKeptWithAllOfItsDependents(t *testing.T) {
	const dependents = purge.MaxBatchRelationships + 1
	f := newFixture(t, takeAlongRule)
	f.do(fmt.Sprintf(`CREATE (hub:Event {at: OLD})-[:U]->(:Event {at: NEW})
		FOREACH (i IN range(1, %d) | CREATE (hub)-[:HAS]->(:Line))`, dependents))
	plan, err := f.job.Plan(t.Context())
	f.check(err)
	report := f.purge()
	equal(t, "kept lines", report.Labels["Line"].Kept, dependents)
	equal(t, "the plan's reasons", plan.KeptCounts, report.KeptCounts)
}
