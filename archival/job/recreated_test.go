package job

import (
	"testing"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const (
	openEventsStayRule = `keys: {Event: [uuid]},
		rules: [{label: Event, time: at, take_along: ["-HAS->"], unless: {open: [true]}}]`

	// In eventWithLinks, the event b stays due, so that each run copies the context.
	eventWithLinks = `CREATE (a:Event {name: 'a', uuid: 1, at: OLD})-[:BY {v: 1}]->(h:Hub {name: 'h'}),
		(a)-[:BY {v: 2}]->(h), (a)-[:HAS]->(:Line {name: 'l'})-[:OF]->(h), (:Event {name: 'b', uuid: 2, at: OLD})`
	eventWithLinksArchived = "a b h l a-BY'1->h a-BY'2->h a-HAS->l l-OF->h"

	reopenEvent = "MATCH (a {name: 'a'}) SET a.open = true"
)

// recreate replaces each relationship with an equal one under another id, as an object mapper does when it saves.
func (f *fixture) recreate(types ...string) {
	for _, name := range types {
		f.do("MATCH (a)-[r:" + name + "]->(b) CREATE (a)-[next:" + name + "]->(b) SET next = properties(r) DELETE r")
	}
}

func TestARecreatedRelationshipStaysInItsRange(t *testing.T) {
	for _, change := range []string{"SET a.open = true", "REMOVE a.at"} {
		t.Run(change, func(t *testing.T) {
			f := newFixture(t, openEventsStayRule)
			f.do(eventWithLinks)
			f.copy()

			f.do("MATCH (a {name: 'a'}) " + change)
			for range 2 {
				f.recreate("BY", "HAS", "OF")
				equal(t, "deleted by the application", f.copy().DeletedByApplication, runs.EntityCounts{})
				f.wantGraph("2021 while the event is not due", f.archivedIn("2021"), eventWithLinksArchived)
				f.wantGraph("all while the event is not due", f.archived(), eventWithLinksArchived)
			}

			f.do("MATCH (a {name: 'a'}) REMOVE a.open SET a.at = OLD")
			f.purge()
			f.wantGraphs("h", eventWithLinksArchived)
		})
	}
}

func TestARecreatedRelationshipIsToldFromItsParallels(t *testing.T) {
	f := newFixture(t, "batch_size: 2, "+openEventsStayRule)
	f.do(`CREATE (a:Event {name: 'a', uuid: 1, at: OLD})-[:AT {v: 1}]->(h:Hub {name: 'h'})
		FOREACH (v IN range(1, 5) | CREATE (a)-[:BY {v: v}]->(h), (a)-[:TO {v: v}]->(h))`)
	f.copy()

	f.do(reopenEvent)
	f.recreate("AT", "BY", "TO")
	f.do("MATCH ()-[r:BY]->() WHERE r.v < 4 DELETE r", "MATCH ()-[r:TO]->() WHERE r.v < 5 DELETE r",
		"MATCH ()-[r:AT]->() SET r.v = 9", "MATCH ()-[r:BY {v: 4}]->() SET r.v = 9")
	f.copy()
	f.wantGraph("2021", f.archivedIn("2021"), "a h a-AT'1->h a-BY'5->h a-TO'5->h")

	f.do("MATCH ()-[r:AT]->() DELETE r")
	f.copy()
	f.wantGraph("2021 after a run with nothing due", f.archivedIn("2021"), "a h a-BY'5->h a-TO'5->h")
}

func TestADependentThatIsNoLongerDueLeavesWithItsLastTie(t *testing.T) {
	f := newFixture(t, openEventsStayRule)
	f.do(`CREATE (a:Event {name: 'a', uuid: 1, at: OLD})-[:HAS {v: 1}]->(l:Line {name: 'l'})-[:OF]->(:Hub {name: 'h'}),
		(a)-[:HAS {v: 2}]->(l), (:Event {name: 'b', uuid: 2, at: OLD})`)
	f.copy()

	f.do(reopenEvent, "MATCH ()-[r:HAS {v: 1}]->() DELETE r")
	f.copy()
	f.wantGraph("2021 with one tie", f.archivedIn("2021"), "a b h l a-HAS'2->l l-OF->h")

	// The new owner has the same time, so nothing about the line itself changes.
	f.do("MATCH ()-[r:HAS]->(l) DELETE r CREATE (:Event {name: 'c', uuid: 3, at: OLD, open: true})-[:HAS]->(l)")
	f.copy()
	f.wantGraph("2021 without the line", f.archivedIn("2021"), "a b h")

	f.do("MATCH (e:Event) REMOVE e.open")
	f.purge()
	f.wantGraphs("h", "a b c h l c-HAS->l l-OF->h")
}

// The review stores the edited neighbour for b's relationship, and must find that version when it comes to a's.
func TestARelationshipStaysInItsRangeWhileItsEndIsEdited(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (n:Event {name: 'n', uuid: 0, at: NEW}), (:Event {name: 'purged', uuid: 1, at: OLD}),
		(:Event {name: 'a', uuid: 2, at: OLD})-[:T]->(n), (:Event {name: 'b', uuid: 3, at: OLD})-[:T]->(n)`)
	f.purge()
	f.onceAt(purge.BeforeScan, func() { f.do("MATCH (a {name: 'a'})-->(n) SET a.at = NEW, n.v = 2") })
	report := f.purge()
	equal(t, "deleted by the application", report.DeletedByApplication, runs.EntityCounts{})
	f.wantGraph("the archive", f.archived(), "purged a b n'2 a-T->n'2 b-T->n'2")
}
