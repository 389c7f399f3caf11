package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestNewerDataKeepsItsRelationships(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (:Event {name: 'a', at: OLD})-[:T]->(b:Event {name: 'b', at: OLD})
		-[:T]->(:Event {name: 'new', at: NEW}), (b)-[:T]->(:Hub {name: 'h'})`)
	const all = "a b new h a-T->b b-T->new b-T->h"
	report := f.purge()
	equal(t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptByNewerData: 1, runs.KeptWithEnds: 2})
	equal(t, "incomplete", report.Incomplete(), 0)
	f.wantGraphs("b new h b-T->new b-T->h", all)

	f.job.Settings.CutLinks = true
	f.purge()
	f.wantGraphs("new h", all)
}

// Each change lands after the read-back, when only the lock is still ahead, and in the long suite also just after the
// copy.
func TestChangesBeforeTheLock(t *testing.T) {
	const makeDense = "MATCH (a {name: 'a'}), (h {name: 'h'}) UNWIND range(1, 60) AS i CREATE (a)-[:D]->(h)"
	denseRelationships := strings.Repeat(" a-D->h", 60)
	cases := []struct{ name, prepare, change, source, archive string }{
		{
			name:    "an edit",
			change:  "MATCH (a {name: 'a'}) SET a.v = 2",
			source:  "h",
			archive: "a'2 h a'2-T'1->h",
		},
		{
			name:    "1 becomes 1.0",
			prepare: "MATCH (a {name: 'a'}) SET a.w = 1",
			change:  "MATCH (a {name: 'a'}) REMOVE a.w SET a.w = 1.0",
			source:  "h",
			archive: "a h a-T'1->h",
		},
		{
			name:    "a new label",
			change:  "MATCH (a {name: 'a'}) SET a:Audit",
			source:  "h",
			archive: "a h a-T'1->h",
		},
		{
			name:    "a time moved forward",
			change:  "MATCH (a {name: 'a'}) SET a.at = NEW",
			source:  "a h a-T'1->h",
			archive: "a h a-T'1->h",
		},
		{
			name:    "a neighbour becomes new",
			change:  "MATCH (h {name: 'h'}) SET h:Event, h.at = NEW",
			source:  "a h a-T'1->h",
			archive: "a h a-T'1->h",
		},
		{
			name:    "a new relationship",
			change:  "MATCH (a {name: 'a'}) CREATE (a)-[:U]->(:Hub {name: 'i'})",
			source:  "h i",
			archive: "a h i a-T'1->h a-U->i",
		},
		{
			name:    "a relationship to newer data",
			change:  "MATCH (a {name: 'a'}) CREATE (a)-[:U]->(:Event {name: 'n', at: NEW})",
			source:  "a h n a-T'1->h a-U->n",
			archive: "a h a-T'1->h",
		},
		{
			name:    "an edited relationship",
			change:  "MATCH ()-[r:T]->() SET r.v = 2",
			source:  "h",
			archive: "a h a-T'2->h",
		},
		{
			name:    "a new relationship on a dense node",
			prepare: makeDense,
			change:  "MATCH (a {name: 'a'}), (h {name: 'h'}) CREATE (h)-[:U]->(a)",
			source:  "h",
			archive: "a h a-T'1->h h-U->a" + denseRelationships,
		},
		{
			name:    "an edited relationship on a dense node",
			prepare: makeDense,
			change:  "MATCH ()-[r:T]->() SET r.v = 2",
			source:  "h",
			archive: "a h a-T'2->h" + denseRelationships,
		},
		{
			name:    "the application deletes it",
			change:  "MATCH (a {name: 'a'}) DETACH DELETE a",
			source:  "h",
			archive: "a h a-T'1->h",
		},
	}
	moments := []purge.Moment{purge.BeforeLock, purge.BeforeScan}[:testbed.Scale(1, 2)]
	for _, c := range cases {
		for _, moment := range moments {
			t.Run(c.name+" "+string(moment), func(t *testing.T) {
				f := newFixture(t, eventRule)
				f.do("CREATE (:Event {name: 'a', at: OLD})-[:T {v: 1}]->(:Hub {name: 'h', uuid: 1})")
				if c.prepare != "" {
					f.do(c.prepare)
				}
				f.onceAt(moment, func() { f.do(c.change) })
				report := f.purge()
				f.wantGraphs(c.source, c.archive)
				equal(t, "incomplete", report.Incomplete(), 0)
				if c.source == "h" && report.Nodes.Deleted == 1 && report.Recopied == 0 {
					t.Error("it was deleted without a new copy")
				}
			})
		}
	}
}

func TestIDsAreReusedBeforeTheLock(t *testing.T) {
	for _, moment := range []purge.Moment{purge.BeforeScan, purge.BeforeLock} {
		f := newFixture(t, eventRule)
		f.do("CREATE (:Event {name: 'a', uuid: 1, at: OLD})-[:T {v: 1}]->(:Hub {name: 'h', uuid: 2})")
		id := f.nodeID("a")
		f.onceAt(moment, func() {
			f.do("MATCH (a {name: 'a'}) DETACH DELETE a")
			f.reuseNodeID(id, "n:Event, n = {name: 'b', uuid: 3, at: OLD}")
		})
		f.purge()
		f.wantGraphs("h", "a b h a-T'1->h")
	}
}

func TestANeighbourIsReplacedAfterTheCopy(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h', uuid: 1})")
	// This looks as if another node had taken the neighbour's id.
	f.onceAt(purge.BeforeScan, func() { f.do("MATCH (h:Hub) SET h = {name: 'i', uuid: 2}") })
	f.purge()
	f.wantGraphs("i", "a h i a-T->i")
}

func TestDamageAfterTheCopy(t *testing.T) {
	alterDocument := func(source string) string { return strings.Replace(source, `"v":1`, `"v":7`, 1) }
	cases := map[string]func(*fixture){
		"a node is deleted":         func(f *fixture) { f.tamper("node-event", `"a"`, deleteDocument) },
		"a node is altered":         func(f *fixture) { f.tamper("node-event", `"a"`, alterDocument) },
		"a relationship is deleted": func(f *fixture) { f.tamper("rel-t", `"v"`, deleteDocument) },
		"a relationship is altered": func(f *fixture) { f.tamper("rel-t", `"v"`, alterDocument) },
		"a neighbour is deleted":    func(f *fixture) { f.tamper("context", `"h"`, deleteDocument) },
		"a neighbour is altered":    func(f *fixture) { f.tamper("context", `"h"`, alterDocument) },
		"an index is deleted":       func(f *fixture) { f.server.Do("DELETE", f.server.Prefix+"-node-event", "") },
	}
	for name, damage := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventRule)
			f.do("CREATE (:Event {name: 'a', at: OLD, v: 1})-[:T {v: 1}]->(:Hub {name: 'h', v: 1})")
			f.onceAt(purge.BeforeScan, func() { damage(f) })
			f.purge()
			f.wantGraphs("h'1", "a'1 h'1 a'1-T'1->h'1")
		})
	}
}

func TestAChunkIsDeletedInSeveralTransactions(t *testing.T) {
	const nodes = purge.MaxChunkCandidates + purge.MaxBatchGroups + 1
	f := newFixture(t, eventRule)
	// Each node is related to one that is more than a batch away.
	f.do(fmt.Sprintf(`UNWIND range(1, %d) AS i CREATE (n:Event {at: OLD}) WITH collect(n) AS ring
		UNWIND range(0, size(ring) - 1) AS i WITH ring[i] AS a, ring[(i + %d) %% size(ring)] AS b
		CREATE (a)-[:T]->(b)`, nodes, purge.MaxBatchGroups+1))
	report := f.purge()
	equal(t, "deleted nodes", report.Nodes.Deleted, nodes)
	equal(t, "deleted relationships", report.Relationships.Deleted, nodes)
	equal(t, "copied again", report.Recopied, 0)
	f.check(f.job.Archive.EachReceiptSince(t.Context(), 0, func(receipt *format.Receipt) error {
		if len(receipt.Nodes) > purge.MaxBatchGroups {
			t.Errorf("one transaction deleted %d nodes", len(receipt.Nodes))
		}
		return nil
	}))
}
