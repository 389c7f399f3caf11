package job

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/placement"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

func TestAKeyThatWasTakenMeanwhile(t *testing.T) {
	cases := []struct{ name, settings, prepare string }{
		{
			name:     "constrained",
			settings: eventRule,
			prepare:  "CREATE CONSTRAINT FOR (e:Event) REQUIRE e.number IS UNIQUE",
		},
		{
			name:     "configured",
			settings: "keys: {Event: [number]}, " + eventRule,
			prepare:  "RETURN 1",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, c.settings)
			f.do(c.prepare, "CREATE (:Event {name: 'a', number: 1, at: OLD})-[:T]->(:Hub {name: 'h'})")
			f.onceAt(purge.AfterHiding, func() {
				f.do("MATCH (a {name: 'a'}) SET a.v = 2 CREATE (a)-[:U]->(:Hub {name: 'i'})")
				f.do("MERGE (e:Event {number: 1}) SET e.name = 'twin'")
			})
			report := f.purge()
			f.wantGraphs("h i twin", "a'2 h i a'2-T->h a'2-U->i")
			f.wantGraph("its year", f.archivedIn("2021"), "a'2 h i a'2-T->h a'2-U->i")
			equal(t, "deleted nodes", report.Nodes.Deleted, 1)
			equal(t, "deleted relationships", report.Relationships.Deleted, 2)
			equal(t, "incomplete", report.Incomplete(), 1)
			equal(t, "the problem's reason", report.Problems[0].Reason, runs.KeyTaken)
			equal(t, "the problem's label", report.Problems[0].Name, "Event")
		})
	}
}

func TestTwoLinkedNodesWhoseKeysWereTaken(t *testing.T) {
	f := newFixture(t, "keys: {Event: [number]}, "+eventRule)
	f.do("CREATE (:Event {name: 'a', number: 1, at: OLD}), (:Event {name: 'b', number: 2, at: OLD})")
	f.onceAt(purge.AfterHiding, func() {
		f.do("MATCH (a {name: 'a'}), (b {name: 'b'}) CREATE (a)-[:U]->(b)")
		f.do("UNWIND [1, 2] AS n MERGE (e:Event {number: n}) SET e.name = 'twin'")
	})
	report := f.purge()
	f.wantGraphs("twin twin", "a b a-U->b")
	equal(t, "deleted nodes", report.Nodes.Deleted, 2)
	equal(t, "deleted relationships", report.Relationships.Deleted, 1)
	equal(t, "not put back", report.NotPutBack[runs.KeyTaken], 2)
}

func TestAKeyThatWasNeverUniqueIsNotTaken(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`UNWIND [['a', OLD], ['b', OLD], ['new', NEW]] AS row
		CREATE (:Event {name: row[0], uuid: 'the device', at: row[1]})`)
	f.onceAt(purge.AfterHiding, func() { f.do("MATCH (a {name: 'a'}) SET a.at = NEW") })
	equal(t, "incomplete", f.purge().Incomplete(), 0)
	f.wantGraphs("a new", "a b")
}

func TestAKeylessEndThatWasMuchEdited(t *testing.T) {
	const (
		graph = "CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h', count: 1, last: 1})"
		edit  = "MATCH (a {name: 'a'}), (h {name: 'h'}) SET a.at = NEW, h.count = 2, h.last = 2"
	)
	t.Run("during the purge", func(t *testing.T) {
		f := newFixture(t, eventRule)
		f.do(graph)
		f.onceAt(purge.AfterHiding, func() { f.do(edit) })
		equal(t, "incomplete", f.purge().Incomplete(), 0)
		f.wantSource("a h a-T->h")
	})
	// By the next run, another node could have taken the id of h.
	t.Run("between two purges", func(t *testing.T) {
		f := newFixture(t, eventRule)
		f.do(graph)
		f.leaveHidden()
		f.do(edit)
		report := f.purge()
		equal(t, "not put back", report.NotPutBack, map[runs.Reason]int64{runs.Unattached: 1})
		equal(t, "put back for the earlier run", report.PutBackOfEarlier, 1)
		f.wantSource("a h")
	})
}

func TestARelationshipWhoseEndIsGoneStaysPurged(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Hub {name: 'edited'})<-[:T]-(:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h', uuid: 1})")
	f.onceAt(purge.AfterHiding, func() {
		f.do("MATCH (a {name: 'a'}), (edited {name: 'edited'}) SET a.at = NEW, edited.seen = true")
		// This looks as if another node had taken the id of h.
		f.do("MATCH (h {name: 'h'}) SET h = {name: 'stranger', uuid: 2}")
	})
	report := f.purge()
	f.wantGraphs("a edited stranger a-T->edited", "a edited h a-T->edited a-T->h")
	equal(t, "not put back", report.NotPutBack, map[runs.Reason]int64{runs.EndGone: 1})
	equal(t, "the problem's type", report.Problems[0].Name, "T")
	equal(t, "deleted relationships", report.Relationships.Deleted, 1)
}

// A put-back or a restore may get an id from Neo4j that its run has given to another entity before.
func TestTheLaterOfTwoPlacementsUnderOneIDHoldsIt(t *testing.T) {
	f := newFixture(t, eventRule)
	ctx, archive := t.Context(), f.job.Archive
	f.do("CREATE (:Event {name: 'earlier', uuid: 1, at: OLD}), (:Event {name: 'later', uuid: 2, at: OLD})")
	f.copy()
	f.do("MATCH (e {name: 'earlier'}) SET e.v = 2")
	run := f.copy().Run + 1

	lease, err := runs.Acquire(ctx, archive, time.Minute)
	f.check(err)
	defer lease.Release()
	session := &runs.Session{Lease: lease, Archive: archive}
	recorder := placement.Recorder{Session: session, StoreID: f.job.Source.StoreID, Run: run}
	versionsAt := func(id int64) []format.Header {
		byID, err := archive.HeadersAt(ctx, format.KindNode, format.StoreOf(f.job.Source.StoreID), []int64{id})
		f.check(err)
		return byID[id]
	}
	const sharedID = 1 << 30
	var last format.Header
	for _, name := range []string{"earlier", "later", "later"} { // A recording may be repeated after a kill.
		last = format.Occupants(versionsAt(f.nodeID(name)))[0]
		placed := &runs.Placement{Kind: format.KindNode, Refs: []format.Ref{last.Ref()}, IDs: []int64{sharedID}}
		f.check(recorder.RecordCommitted(ctx, placed))
	}
	stored := versionsAt(sharedID)
	equal(t, "versions", len(stored), 2)
	equal(t, "the holder", format.Occupants(stored)[0].Entity, last.Entity)
}
