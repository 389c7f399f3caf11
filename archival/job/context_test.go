package job

import (
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// deepContext is a payment with a context three hops deep. Bob has never paid, and nothing is linked to a setting.
const (
	deepContext = `CREATE (de:Country {name: 'de'})<-[:IN]-(ann:Customer {name: 'ann', uuid: 1})
		-[:OWNS]->(:Account {name: 'account'})-[:SENT]->(:Event {name: 'paid', at: OLD}),
		(:Country {name: 'fr'})<-[:IN]-(:Customer {name: 'bob'}), (de)-[:PART_OF]->({name: 'eu'}), ({name: 'bare'}),
		(:Setting {name: 'setting'})-[:FOR]->(:Customer:Former {name: 'former'})`
	deepContextArchived = "de fr ann bob account eu bare paid ann-IN->de bob-IN->fr de-PART_OF->eu " +
		"ann-OWNS->account account-SENT->paid"
)

func TestTheContextIsCopiedByLabelSet(t *testing.T) {
	want := runs.ContextCounts{Breakdown: runs.Breakdown{
		EntityCounts: runs.EntityCounts{Nodes: 7, Relationships: 4},
		Labels:       map[string]int64{"Country": 2, "Customer": 2, "Account": 1, "": 2},
		Types:        map[string]int64{"IN": 2, "OWNS": 1, "PART_OF": 1},
	}}
	f := newFixture(t, "batch_size: 2, "+eventRule)
	f.do(deepContext)
	stopped, states := f.runOutOfTime(func(runs.ArchiveState) bool { return false })
	if len(states) < 4 {
		t.Errorf("the run was stopped only %d times", len(states))
	}
	equal(t, "the context of a run that was stopped at each step", stopped.Context, want)
	f.wantGraph("2021", f.archivedIn("2021"), deepContextArchived)

	f.configure(eventRule)
	again := f.purge()
	equal(t, "the context of the next run", again.Context, want)
	equal(t, "documents that it wrote", len(again.Documents), 0)
	equal(t, "versions that it looked for", again.Reviewed, 0)

	f.do("CREATE (:Customer {name: 'cy'})")
	idle := f.copy()
	equal(t, "the context of a run with nothing due", idle.Context, runs.ContextCounts{})
	f.wantGraph("everything", f.archived(), deepContextArchived)
}

func TestAClosedRangeKeepsItsContext(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(deepContext)
	f.purge()

	f.do(`MATCH (ann {name: 'ann'})-[r:IN]->(), (fr {name: 'fr'}), (bob {name: 'bob'})
		DELETE r SET ann.v = 2, ann.since = OLD
		CREATE (ann)-[:IN]->(fr), (:Event {name: 'next', at: NEW}) DETACH DELETE bob`)
	f.job.Settings.Before = "2025"
	f.purge()
	f.wantGraph("2021 after edits", f.archivedIn("2021"), deepContextArchived)
	const later = "de fr account eu bare next de-PART_OF->eu "
	f.wantGraph("2024", f.archivedIn("2024"), later+"ann'2 ann'2-IN->fr ann'2-OWNS->account")

	f.configure("rules: [{label: Event, time: at}, {label: Customer, time: since}]")
	f.purge()
	f.wantGraph("2021 once customers are due", f.archivedIn("2021"), deepContextArchived)

	f.do("CREATE (:Event {name: 'late', at: OLD})<-[:SENT]-(:Account {name: 'opened'}), (:Account {name: 'unused'})")
	f.purge()
	f.wantGraph("2021 with late data", f.archivedIn("2021"), deepContextArchived+" late opened opened-SENT->late")
}

func TestAClosedRangeWarnsOfANeighbourThatBecameTwo(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLDER})-[:T]->(:Hub {name: 'h'})")
	f.purge()
	f.do("MATCH (h:Hub) CREATE (:Event {name: 'b', at: OLD})-[:T]->(h)")
	f.copy()
	f.do("MATCH (h:Hub) SET h = {name: 'other'}")
	f.copy()

	// The relationship that was purged cannot follow, so its year holds one hub.
	for year, wantsWarning := range map[string]bool{"2020": false, "2021": true} {
		query, err := rangeread.Request{From: year, To: year}.Parse(f.job.Zone)
		f.check(err)
		warnings, err := rangeread.Check(t.Context(), f.job.Archive, query, f.job.Zone)
		f.check(err)
		equal(t, "a warning for "+year, strings.Contains(strings.Join(warnings, ""), "1 Hub node"), wantsWarning)
	}
}

func TestWhatTheApplicationRemoves(t *testing.T) {
	const graph = `CREATE (a:Event {name: 'a', uuid: 1, at: OLD})-[:BY]->(:Hub {name: 'h'})-[:IN]->(:Land {name: 'de'}),
		(a)-[:HAS]->(:Line {name: 'l'})-[:OF]->(:Hub {name: 'p'}), (:Event {name: 'b', uuid: 2, at: OLD})`
	const whole = "a b h p l de a-BY->h h-IN->de a-HAS->l l-OF->p"
	const withoutLine = "a b h p de a-BY->h h-IN->de"
	cases := []struct{ name, change, want string }{
		{"a due node, with its dependent", "MATCH (a {name: 'a'})-[:HAS]->(l) DETACH DELETE a, l", whole},
		{"a context node", "MATCH (h {name: 'h'}) DETACH DELETE h", whole},
		{"a context node that is merged into another",
			"MATCH (a)-[:BY]->(h), (p {name: 'p'}) CREATE (a)-[:BY]->(p) DETACH DELETE h",
			strings.Replace(whole, "a-BY->h", "a-BY->p", 1)},
		{"a relationship of a due node", "MATCH ()-[r:BY]->() DELETE r", strings.Replace(whole, "a-BY->h", "", 1)},
		{"a context relationship", "MATCH ()-[r:IN]->() DELETE r", strings.Replace(whole, "h-IN->de", "", 1)},
		{"a dependent", "MATCH (l:Line) DETACH DELETE l", withoutLine},
		{"a dependent that goes to a newer owner",
			"MATCH ()-[r:HAS]->(l) DELETE r CREATE (:Event {name: 'new', at: NEW})-[:HAS]->(l)", withoutLine},
		{"a dependent that goes to another due owner",
			"MATCH ()-[r:HAS]->(l), (b {name: 'b'}) DELETE r CREATE (b)-[:HAS]->(l)",
			withoutLine + " l b-HAS->l l-OF->p"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, takeAlongRule)
			f.do(graph)
			f.job.Settings.Before = "2021-07" // The year is begun, and not closed.
			f.copy()
			f.do(c.change)
			f.job.Settings.Before = "2023"
			f.purge()
			f.wantGraph("2021", f.archivedIn("2021"), c.want)
			equal(t, "versions that the next run misses", f.copy().DeletedByApplication, runs.EntityCounts{})
		})
	}
}

func TestARelationshipRemovedJustBeforeThePurge(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})-[:BY]->(:Hub {name: 'h'}), (:Hub {name: 'i'})")
	f.onceAt(purge.BeforeScan, func() {
		f.do("MATCH (a)-[r:BY]->(), (i {name: 'i'}) DELETE r CREATE (a)-[:BY]->(i)")
	})
	f.purge()
	f.wantGraphs("h i", "a h i a-BY->i")
}

func TestATimedRelationshipIsHistory(t *testing.T) {
	f := newFixture(t, "rules: [{type: PAID, time: at}]")
	f.do("CREATE (:Hub {name: 'h'})-[:PAID {at: OLD}]->(:Hub {name: 'i'})")
	f.copy()
	f.do("MATCH ()-[r]->() DELETE r")
	equal(t, "deleted by the application", f.copy().DeletedByApplication, runs.EntityCounts{Relationships: 1})
	f.wantGraph("2021", f.archivedIn("2021"), "h i h-PAID->i")
}

func TestLeavingOutAndInAgainKeepsEachEntity(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newFixture(t, eventRule)
	f.do(`CREATE (:Event {name: 'a', at: OLD})-[:BY]->(h:Hub {name: 'h', v: 1})-[:KNOWS {v: 1}]->(h),
		(h)-[:OWNS]->(:Secret {name: 'secret'})`)
	const whole = "a h'1 secret a-BY->h'1 h'1-KNOWS'1->h'1 h'1-OWNS->secret"
	f.copy()

	f.configure("leave_out: [Hub.v, KNOWS, Secret], " + eventRule)
	equal(t, "replaced", f.copy().Replaced, nil)
	f.wantGraph("less what is left out", f.archived(), "a h a-BY->h")

	f.configure(eventRule)
	report := f.copy()
	equal(t, "deleted by the application", report.DeletedByApplication, runs.EntityCounts{})
	f.wantGraph("with all again", f.archived(), whole)
}

func TestLeavingOutWhatIsDueIsRefused(t *testing.T) {
	f := newFixture(t, takeAlongRule)
	f.do("CREATE (:Event:Login {name: 'a', token: 't', at: OLD})-[:HAS]->(:Line {name: 'l'}), (:Hub {token: 't'})")
	for _, entry := range []string{"Login", "Login.token", "Line"} {
		f.configure("leave_out: [" + entry + "], " + takeAlongRule)
		_, err := f.job.Run(t.Context())
		if err == nil {
			t.Fatalf("%s was accepted", entry)
		}
		f.wantPhrases(err.Error(), []string{"archive.leave_out", entry, "archived whole"})
	}
	equal(t, "indices", f.server.Indices(), nil)

	f.configure("leave_out: [Hub.token, Line.token], " + takeAlongRule)
	equal(t, "due nodes", f.copy().Nodes.Due, 2)
}

func TestARewindRevivesWhatTheApplicationHadDeleted(t *testing.T) {
	const graph = "a b h a-BY->h"
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'purged', at: OLD})")
	f.purge()
	f.do("CREATE (:Event {name: 'a', at: OLD})-[:BY]->(:Hub {name: 'h'}), (:Event {name: 'b', at: OLD})")
	f.copy()

	// Under another label they are gone for the archive, and can come back under their ids as from a backup.
	f.do("MATCH (a)-[:BY]->(h) REMOVE a:Event, h:Hub SET a:Away, h:Away")
	equal(t, "deleted", f.copy().DeletedByApplication, runs.EntityCounts{Nodes: 2, Relationships: 1})
	f.do("MATCH (a)-[:BY]->(h) REMOVE a:Away, h:Away SET a:Event, h:Hub", "MATCH (m:_Coldgraph) DELETE m")
	f.job.Rewound = true
	f.copy()
	f.wantGraph("the archive", f.archived(), "purged "+graph)
}
