package job

import (
	"errors"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/throttle"
)

func TestUnchangedIsNotWrittenAgain(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (a:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'}), (a)-[:T]->(a)")
	first, second := r.copy(), r.copy()
	equal(t, "the first run", []runs.Counts{first.Nodes, first.Relationships}, []runs.Counts{{Due: 1, Written: 1}, {Due: 2, Written: 2}})
	equal(t, "the second run", []runs.Counts{second.Nodes, second.Relationships}, []runs.Counts{{Due: 1, Unchanged: 1}, {Due: 2, Unchanged: 2}})
	equal(t, "context nodes", []int64{first.ContextNodes, second.ContextNodes}, []int64{1, 0})
	r.holds("a h a-T->h a-T->a", "a h a-T->h a-T->a")
}

func TestEditsMakeVersions(t *testing.T) {
	r := newRig(t, "rules: [{label: '*', time: at}]")
	r.do("CREATE (:Event {name: 'keyed', uuid: 1, at: OLD, v: 1})-[:T {v: 1}]->(:Event {name: 'keyless', at: OLD, v: 1})")
	r.copy()
	r.do("MATCH (a)-[r]->(b) SET a.v = 2, b.v = 2, r.v = 2, a:Audit, b:Audit")
	r.copy()
	r.shows("after the edit", r.archived(), "keyed'2 keyless'2 keyed'2-T'2->keyless'2")
	r.do("MATCH (a)-[r]->(b) SET a.v = 1, b.v = 1, r.v = 1 REMOVE a:Audit, b:Audit")
	r.purge()
	r.holds("", "keyed'1 keyless'1 keyed'1-T'1->keyless'1")
	equal(t, "versions stored", r.server.Count(r.job.Archive.Names().Nodes()), 6)
}

func TestAKeyedNodeMovesInTime(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLDER})-[:T]->(:Event {name: 'b', uuid: 1, at: OLDER, v: 1})-[:T]->(:Event {name: 'new', at: NEW})")
	r.purge()
	r.do("MATCH (b {name: 'b'}) SET b.at = OLD, b.v = 2")
	r.copy()
	r.shows("2020", r.archived("2020"), "a b'1 a-T->b'1")
	r.shows("everything", r.archived(), "a b'2 new a-T->b'2 b'2-T->new")
}

func TestAReusedIDIsAnotherEntity(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (h:Hub {name: 'h', uuid: 0}), (:Event {name: 'keyed', uuid: 1, at: OLD})-[:T {v: 1}]->(h), (:Event {name: 'keyless', at: OLD})-[:U]->(h)")
	keyed, keyless, link := r.id("keyed"), r.id("keyless"), r.Int("MATCH ()-[r:T]->() RETURN id(r)")
	r.purge()
	r.reuseNode(keyed, "n:Event, n = {name: 'keyed', uuid: 2, at: OLD, v: 2}")
	if r.Int("MATCH (n) WHERE id(n) = $id RETURN count(n)", map[string]any{"id": keyless}) == 0 {
		r.reuseNode(keyless, "n:Event, n = {name: 'keyless', at: OLD, v: 2}")
	}
	r.reuseLink(link, "keyed", "h", 1)
	r.purge()
	r.holds("h", "h keyed keyed'2 keyless keyless'2 keyed-T'1->h keyed'2-T'1->h keyless-U->h")
}

func TestAReusedRelationshipIDBetweenTheSameNodes(t *testing.T) {
	r := newRig(t, "rules: [{type: T, time: v, format: '%Y'}]")
	r.do("CREATE (:Hub {name: 'a', uuid: 1})-[:T {v: 2020}]->(:Hub {name: 'b', uuid: 2})")
	link := r.Int("MATCH ()-[r]->() RETURN id(r)")
	r.purge()
	r.reuseLink(link, "a", "b", 2021)
	r.purge()
	r.holds("a b", "a b a-T'2020->b a-T'2021->b")
}

func TestTwinsStayTwo(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("UNWIND [1, 2] AS i CREATE (a:Event {name: 'keyed', uuid: 1, at: OLD}), (b:Event {name: 'keyless', at: OLD}), (a)-[:T]->(b), (a)-[:T]->(b)",
		"CREATE (:Spare {name: 'keyed'})")
	r.purge()
	r.do("MATCH (n:Spare) REMOVE n:Spare SET n:Event, n.uuid = 1, n.at = OLD") // the key again, under another id
	r.purge()
	r.holds("", "keyed keyed keyed keyless keyless keyed-T->keyless keyed-T->keyless keyed-T->keyless keyed-T->keyless")
}

func TestContextBecomesDue(t *testing.T) {
	r := newRig(t, "cut_links: true, "+eventRule)
	r.do("CREATE (a:Event {name: 'a', at: OLDER})-[:T]->(:Event {name: 'keyed', uuid: 1, at: OLD}), (a)-[:T]->(:Event {name: 'keyless', at: OLD})")
	r.job.Settings.Before = "2021"
	equal(t, "context nodes", r.purge().ContextNodes, 2)
	r.job.Settings.Before = "2023"
	equal(t, "the second run", r.purge().Nodes.Written, 2)
	r.holds("", "a keyed keyless a-T->keyed a-T->keyless")
}

func TestEditedHubs(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (k:Hub {name: 'keyed', uuid: 1, v: 1}), (n:Hub {name: 'keyless', v: 1}), (k)<-[:T]-(:Event {name: 'a', at: OLDER})-[:T]->(n)")
	r.purge()
	r.do("MATCH (k {name: 'keyed'}), (n {name: 'keyless'}) UNWIND ['b', 'c'] AS name CREATE (k)<-[:T]-(:Event {name: name, at: OLD})-[:U]->(n)")
	r.copy()
	r.do("MATCH (h {name: 'keyed'}) SET h.v = 2")
	report := r.copy()
	equal(t, "documents for a keyed hub", []int64{report.ContextNodes, report.Relationships.Written}, []int64{1, 0})
	r.do("MATCH (h {name: 'keyless'}) SET h.v = 2")
	r.copy()
	r.shows("the archive", r.archived(), "a b c keyed'2 keyless'1 keyless'2 a-T->keyed'2 b-T->keyed'2 c-T->keyed'2 a-T->keyless'1 b-U->keyless'2 c-U->keyless'2")
}

func TestAKeyArrivesBetweenRuns(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (h:Hub {name: 'h', v: 1}), (s:Shop {name: 's', v: 1}), (h)<-[:T]-(:Event {name: 'a', at: OLD})-[:T]->(s)")
	r.purge()
	r.configure("keys: {Hub: [name]}, " + eventRule)
	r.do("CREATE CONSTRAINT FOR (s:Shop) REQUIRE s.name IS UNIQUE",
		"MATCH (h:Hub), (s:Shop) SET h.v = 2, s.v = 2 CREATE (h)<-[:T]-(:Event {name: 'b', at: OLD})-[:T]->(s)")
	r.purge()
	r.holds("h'2 s'2", "a b h'2 s'2 a-T->h'2 b-T->h'2 a-T->s'2 b-T->s'2")
}

func TestPurgedNodesReappearAsTheyWere(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})-[:T {v: 1}]->(:Hub {name: 'h'})")
	node, link := r.id("a"), r.Int("MATCH ()-[r]->() RETURN id(r)")
	r.purge()
	r.reuseNode(node, "n:Event, n = {name: 'between', at: OLD}")
	r.purge()
	r.reuseNode(node, "n:Event, n = {name: 'a', at: OLD}")
	r.reuseLink(link, "a", "h", 1)
	r.purge()
	r.holds("h", "a between h a-T'1->h")
}

func TestARebuiltStore(t *testing.T) {
	r := newRig(t, eventRule)
	const graph = `CREATE (h:Hub {name: 'h', uuid: 0}), (a:Event {name: 'a', uuid: 1, at: OLD}), (a)-[:T]->(h), (a)-[:T]->(h),
		(:Event {name: 'twin', uuid: 2, at: OLD})`
	r.do("CREATE (:Event {name: 'purged', uuid: 3, at: OLD})")
	r.purge()
	r.do(graph)
	r.copy()

	r.Wipe()
	r.do(graph, "CREATE (:Event {name: 'twin', uuid: 2, at: OLD}), (:Event {name: 'purged', uuid: 3, at: OLD})", "MATCH (h:Hub) SET h.v = 2")
	r.job.Source.StoreID = "rebuilt"
	before := r.server.Count(r.server.Prefix + "-*")
	var refusal *archival.Refusal
	if _, err := r.job.Run(t.Context()); !errors.As(err, &refusal) || refusal.Guard != guard.Store {
		t.Fatalf("an unknown store gave %v", err)
	}
	equal(t, "documents after the refusal", r.server.Count(r.server.Prefix+"-*"), before)

	r.job.NewStore = "rebuilt"
	r.copy()
	r.job.NewStore = ""
	equal(t, "the run after", r.purge().Nodes, runs.Counts{Due: 4, Unchanged: 4, Seen: 4, Deleted: 4})
	r.holds("h'2", "a h'2 a-T->h'2 a-T->h'2 twin twin purged purged")
}

// The node pass of a run never sees a node that comes after it, and a purged holder of its id may have had the same
// time.
func TestALateNodeIsNotTakenForThePurgedHolderOfItsID(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'purged', uuid: 1, at: OLD}), (:Hub {name: 'h', uuid: 0})")
	id, purge := r.id("purged"), r.purge()
	r.reuseNode(id, "n:Event, n = {name: 'late', uuid: 2, at: OLD}")
	r.do("MATCH (n {name: 'late'}), (h:Hub) CREATE (n)-[:T]->(h)")

	ctx := t.Context()
	selection := r.job.rules().Select(r.job.Source, []time.Time{purge.Cutoff})
	var relationships []*neo4jdb.Relationship
	r.check(selection.AllRelationshipsOf(ctx, id, neo4jdb.WithProperties|neo4jdb.WithEndTimes, func(live *neo4jdb.Relationship) error {
		relationships = append(relationships, live)
		return nil
	}))
	for _, run := range []format.RunID{purge.Run + 1, purge.Run + 2} { // the second finds it unchanged
		c := copier.New(copier.Options{
			Source:    r.job.Source,
			Selection: selection,
			Keys:      rules.Keys(r.job.Settings.Keys, nil),
			Writer:    &copier.Writer{Archive: r.job.Archive, Run: run},
			Throttle:  throttle.New(ctx, r.job.Settings),
		})
		r.check(c.CopyWithEnds(ctx, relationships, nil))
		r.shows("the archive", r.archived(), "purged late h late-T->h")
		equal(t, "documents of nodes", r.server.Count(r.job.Archive.Names().Nodes()), 3)
	}
}
