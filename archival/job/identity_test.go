package job

import (
	"errors"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

func TestUnchangedIsNotWrittenAgain(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (a:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'}), (a)-[:T]->(a)")
	first := f.copy()
	equal(t, "nodes of the first run", first.Nodes, runs.Counts{Due: 1, Written: 1})
	equal(t, "relationships of the first run", first.Relationships, runs.Counts{Due: 2, Written: 2})
	equal(t, "context nodes of the first run", first.ContextNodes, 1)

	second := f.copy()
	equal(t, "nodes of the second run", second.Nodes, runs.Counts{Due: 1, Unchanged: 1})
	equal(t, "relationships of the second run", second.Relationships, runs.Counts{Due: 2, Unchanged: 2})
	equal(t, "context nodes of the second run", second.ContextNodes, 0)
	f.wantGraphs("a h a-T->h a-T->a", "a h a-T->h a-T->a")
}

func TestEditsMakeVersions(t *testing.T) {
	f := newFixture(t, "rules: [{label: '*', time: at}]")
	f.do(`CREATE (:Event {name: 'keyed', uuid: 1, at: OLD, v: 1})
		-[:T {v: 1}]->(:Event {name: 'keyless', at: OLD, v: 1})`)
	f.copy()
	f.do("MATCH (a)-[r]->(b) SET a.v = 2, b.v = 2, r.v = 2, a:Audit, b:Audit")
	f.copy()
	f.wantGraph("after the edit", f.archived(), "keyed'2 keyless'2 keyed'2-T'2->keyless'2")

	f.do("MATCH (a)-[r]->(b) SET a.v = 1, b.v = 1, r.v = 1 REMOVE a:Audit, b:Audit")
	f.purge()
	f.wantGraphs("", "keyed'1 keyless'1 keyed'1-T'1->keyless'1")
	equal(t, "versions stored", f.nodeDocuments(), 6)
}

func TestAKeyedNodeMovesInTime(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (:Event {name: 'a', at: OLDER})
		-[:T]->(:Event {name: 'b', uuid: 1, at: OLDER, v: 1})
		-[:T]->(:Event {name: 'new', at: NEW})`)
	f.purge()
	f.do("MATCH (b {name: 'b'}) SET b.at = OLD, b.v = 2")
	f.copy()
	f.wantGraph("2020", f.archivedIn("2020"), "a")
	f.wantGraph("2021", f.archivedIn("2021"), "b'2")
	f.wantGraph("everything", f.archived(), "a b'2 new a-T->b'2 b'2-T->new")
}

func TestAReusedIDIsAnotherEntity(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (h:Hub {name: 'h', uuid: 0}),
		(:Event {name: 'keyed', uuid: 1, at: OLD})-[:T {v: 1}]->(h),
		(:Event {name: 'keyless', at: OLD})-[:U]->(h)`)
	keyedID := f.nodeID("keyed")
	keylessID := f.nodeID("keyless")
	relationshipID := f.Int("MATCH ()-[r:T]->() RETURN id(r)")
	f.purge()

	f.reuseNodeID(keyedID, "n:Event, n = {name: 'keyed', uuid: 2, at: OLD, v: 2}")
	if f.Int("MATCH (n) WHERE id(n) = $id RETURN count(n)", map[string]any{"id": keylessID}) == 0 {
		f.reuseNodeID(keylessID, "n:Event, n = {name: 'keyless', at: OLD, v: 2}")
	}
	f.reuseRelationshipID(relationshipID, "keyed", "h", 1)
	f.purge()
	f.wantGraphs("h", "h keyed keyed'2 keyless keyless'2 keyed-T'1->h keyed'2-T'1->h keyless-U->h")
}

func TestAReusedRelationshipIDBetweenTheSameNodes(t *testing.T) {
	f := newFixture(t, "rules: [{type: T, time: v, format: '%Y'}]")
	f.do("CREATE (:Hub {name: 'a', uuid: 1})-[:T {v: 2020}]->(:Hub {name: 'b', uuid: 2})")
	relationshipID := f.Int("MATCH ()-[r]->() RETURN id(r)")
	f.purge()
	f.reuseRelationshipID(relationshipID, "a", "b", 2021)
	f.purge()
	f.wantGraphs("a b", "a b a-T'2020->b a-T'2021->b")
}

func TestEqualEntitiesStayTwo(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`UNWIND [1, 2] AS i
		CREATE (a:Event {name: 'keyed', uuid: 1, at: OLD}), (b:Event {name: 'keyless', at: OLD}),
			(a)-[:T]->(b), (a)-[:T]->(b)`)
	f.do("CREATE (:Spare {name: 'keyed'})")
	f.purge()
	// The key appears again, under another id.
	f.do("MATCH (n:Spare) REMOVE n:Spare SET n:Event, n.uuid = 1, n.at = OLD")
	f.purge()
	f.wantGraphs("", "keyed keyed keyed keyless keyless"+strings.Repeat(" keyed-T->keyless", 4))
}

func TestContextBecomesDue(t *testing.T) {
	f := newFixture(t, "cut_links: true, "+eventRule)
	f.do(`CREATE (a:Event {name: 'a', at: OLDER})-[:T]->(:Event {name: 'keyed', uuid: 1, at: OLD}),
		(a)-[:T]->(:Event {name: 'keyless', at: OLD})`)
	f.job.Settings.Before = "2021"
	equal(t, "context nodes", f.purge().ContextNodes, 2)
	f.job.Settings.Before = "2023"
	equal(t, "nodes that the second run wrote", f.purge().Nodes.Written, 2)
	f.wantGraphs("", "a keyed keyless a-T->keyed a-T->keyless")
}

func TestEditedContextNodes(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (k:Hub {name: 'keyed', uuid: 1, v: 1}), (n:Hub {name: 'keyless', v: 1}),
		(k)<-[:T]-(:Event {name: 'a', at: OLDER})-[:T]->(n)`)
	f.purge()
	f.do(`MATCH (k {name: 'keyed'}), (n {name: 'keyless'}) UNWIND ['b', 'c'] AS name
		CREATE (k)<-[:T]-(:Event {name: name, at: OLD})-[:U]->(n)`)
	f.copy()

	f.do("MATCH (h {name: 'keyed'}) SET h.v = 2")
	report := f.copy()
	equal(t, "context nodes written for a keyed node", report.ContextNodes, 1)
	equal(t, "relationships written for a keyed node", report.Relationships.Written, 0)

	// Its name tells it from the other hub.
	f.do("MATCH (h {name: 'keyless'}) SET h.v = 2")
	equal(t, "replaced", f.copy().Replaced, nil)
	const ofKeyed = "a b c keyed'2 a-T->keyed'2 b-T->keyed'2 c-T->keyed'2 "
	f.wantGraph("the archive", f.archived(), ofKeyed+"keyless'2 a-T->keyless'2 b-U->keyless'2 c-U->keyless'2")

	// Now nothing does. What is still due follows it, and what was purged stays with the node that it had.
	f.do("MATCH (h {name: 'keyless'}) SET h = {name: 'other'}")
	equal(t, "replaced", f.copy().Replaced, map[string]int64{"Hub": 1})
	f.wantGraph("the archive", f.archived(), ofKeyed+"keyless'2 other a-T->keyless'2 b-U->other c-U->other")
}

func TestAKeyArrivesBetweenRuns(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (h:Hub {name: 'h', v: 1}), (s:Shop {name: 's', v: 1}),
		(h)<-[:T]-(:Event {name: 'a', at: OLD})-[:T]->(s)`)
	f.purge()
	f.configure("keys: {Hub: [name]}, " + eventRule)
	f.do("CREATE CONSTRAINT FOR (s:Shop) REQUIRE s.name IS UNIQUE",
		"MATCH (h:Hub), (s:Shop) SET h.v = 2, s.v = 2 CREATE (h)<-[:T]-(:Event {name: 'b', at: OLD})-[:T]->(s)")
	f.purge()
	f.wantGraphs("h'2 s'2", "a b h'2 s'2 a-T->h'2 b-T->h'2 a-T->s'2 b-T->s'2")
}

func TestWhatWasPurgedIsFinal(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})-[:T {v: 1}]->(:Hub {name: 'h'})")
	nodeID := f.nodeID("a")
	relationshipID := f.Int("MATCH ()-[r]->() RETURN id(r)")
	f.purge()
	f.reuseNodeID(nodeID, "n:Event, n = {name: 'between', at: OLD}")
	f.purge()
	f.reuseNodeID(nodeID, "n:Event, n = {name: 'a', at: OLD}")
	f.reuseRelationshipID(relationshipID, "a", "h", 1)
	f.purge()
	f.wantGraphs("h", "a a between h a-T'1->h a-T'1->h")
}

func TestARebuiltStore(t *testing.T) {
	const graph = `CREATE (h:Hub {name: 'h', uuid: 0}), (a:Event {name: 'a', uuid: 1, at: OLD}),
		(a)-[:T]->(h), (a)-[:T]->(h), (:Event {name: 'twin', uuid: 2, at: OLD})`
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'purged', uuid: 3, at: OLD})")
	f.purge()
	f.do(graph)
	f.copy()

	f.Wipe()
	f.do(graph,
		"CREATE (:Event {name: 'twin', uuid: 2, at: OLD}), (:Event {name: 'purged', uuid: 3, at: OLD})",
		"MATCH (h:Hub) SET h.v = 2")
	f.job.Source.StoreID = "rebuilt"
	before := f.documents()
	_, err := f.job.Run(t.Context())
	if refusal, refused := errors.AsType[*archival.Refusal](err); !refused || refusal.Guard != guard.Store {
		t.Fatalf("an unknown store gave %v", err)
	}
	equal(t, "documents after the refusal", f.documents(), before)

	f.job.NewStore = "rebuilt"
	f.copy()
	f.job.NewStore = ""
	equal(t, "the run after", f.purge().Nodes, runs.Counts{Due: 4, Unchanged: 4, Seen: 4, Deleted: 4})
	f.wantGraphs("h'2", "a h'2 a-T->h'2 a-T->h'2 twin twin purged purged")
}

// What had ended before the store was rebuilt is no match for a node that has its key afterwards.
func TestARebuiltStoreRevivesNothing(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (:Event {name: 'deleted', uuid: 1, at: OLD}), (:Event {name: 'first', uuid: 2, at: OLD}),
		(:Event {name: 'rekeyed', uuid: 3, at: OLD}), (:Event {name: 'resting', uuid: 4, at: OLD, v: 1})`)
	f.copy()
	f.do("CREATE (:Event {name: 'second', uuid: 2, at: OLD})",
		"MATCH (e:Event) WHERE e.name IN ['deleted', 'first'] DELETE e")
	f.do("MATCH (e {name: 'rekeyed'}) SET e.uuid = 5")
	f.copy()
	const archived = "deleted first second rekeyed resting'1"
	f.wantGraphs("second rekeyed resting'1", archived)

	f.Wipe()
	f.do(`CREATE (:Event {name: 'heir', uuid: 1, at: OLD}), (:Event {name: 'second', uuid: 2, at: OLD}),
		(:Event {name: 'other', uuid: 3, at: OLD}), (:Event {name: 'rekeyed', uuid: 5, at: OLD}),
		(:Event {name: 'resting', uuid: 4, at: NEW, v: 2})`)
	f.job.Source.StoreID = "rebuilt"
	f.job.NewStore = "rebuilt"
	f.copy()
	f.wantGraph("the archive", f.archived(), archived+" heir other")

	// The first run on the new store did not meet this one, and has taken it for gone.
	f.do("MATCH (e {name: 'resting'}) SET e.at = OLD")
	f.copy()
	f.wantGraph("the archive", f.archived(), "deleted first second rekeyed resting'2 heir other")
}

// A node that falls due after a run has copied is first met by its purge. It may equal the purged node that had its id.
func TestALateNodeIsNotTakenForThePurgedOccupantOfItsID(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'purged', uuid: 1, at: OLD}), (:Hub {name: 'h', uuid: 0})")
	id := f.nodeID("purged")
	f.purge()
	f.reuseNodeID(id, "n:Spare")
	f.do("CREATE (:Event {name: 'b', at: OLD}), (:Event {name: 'new', at: NEW})")

	f.onceAt(purge.BeforeScan, func() {
		f.do(`MATCH (n:Spare), (h:Hub) REMOVE n:Spare SET n:Event, n = {name: 'purged', uuid: 1, at: OLD}
			CREATE (n)-[:T]->(h)`)
	})
	f.purge()
	f.wantGraphs("h new", "purged purged b h purged-T->h")
}
