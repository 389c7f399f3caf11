package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/plan"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// bankSettings leaves the list of rules open, so that a test can add one.
const bankSettings = `
archive:
  before: 2021
  max_delete_percent: 100
  leave_out: [Token, Branch.code]
  keys: {Country: [continent]}
  rules:
    - {label: Payment, time: at}
`

// fillBank creates context that is four hops deep, and of which the due payments touch only three accounts.
func fillBank(source *testbed.Graph) {
	source.Run(`UNWIND range(1, 12) AS i
		CREATE (c:Customer {uuid: i, since: date('2020-01-01') + duration({months: i})})-[:OWNS]->
			(a:Account {iban: 'DE' + i}), (c)-[:HAS]->(:Token {secret: i}), (a)<-[:OF]-(:Card {colour: 'blue'}),
			(c)-[:AT]->(:Branch {code: i})-[:IN]->(:Country {continent: 'Europe'})-[:NOTED]->({text: 'note ' + i}),
			(:Island {n: i})-[:NEAR]->(:Island), (a)-[:SENT]->(late:Payment {at: date('2024-01-01')})
		FOREACH (_ IN CASE WHEN i <= 3 THEN [1] ELSE [] END |
			CREATE (a)-[:SENT]->(p:Payment {at: date('2020-03-01')})<-[:REVERSES]-(late))`)
	source.Run("MATCH (c:Customer {uuid: 12}) SET c:Vip")
	source.Run("MATCH (c:Card) WITH c LIMIT 1 CREATE (c)-[:PAIRED]->(c)")
}

func requireEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTheContextIsShownBeforeAndAfterARun(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, bankSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillBank(source)
	want := runs.ContextCounts{Breakdown: runs.Breakdown{
		EntityCounts: runs.EntityCounts{Nodes: 72, Relationships: 61},
		Labels:       map[string]int64{"Account": 12, "Customer": 12, "Card": 12, "Branch": 12, "Country": 12, "": 12},
		Types:        map[string]int64{"OWNS": 12, "OF": 12, "AT": 12, "IN": 12, "NOTED": 12, "PAIRED": 1},
	}}

	planned := decode[plan.Plan](s.run(exitOK, "plan", "--json"))
	requireEqual(t, "the plan's context", planned.Context, want)
	// All cards are equal, the key of Country is false, and the only property of Branch is left out.
	requireEqual(t, "without a key", planned.Keyless, map[string]int64{"Card": 12, "Country": 12, "Branch": 12})
	s.run(exitOK, "plan").says("  Customer", "  OWNS", "leave_out: Token, Branch.code", "Card (12 nodes) has no key")

	report := decode[runs.Report](s.run(exitOK, "archive", "--json"))
	requireEqual(t, "the run's context", report.Context, want)
	requireEqual(t, "the nodes that are not due", planned.ContextNodes, report.ContextNodes)
	requireLinkedContext(s, source)

	// Two cards are edited beyond recognition, and no due data leads to the context any more.
	source.Run("MATCH (c:Card) WHERE NOT (c)-[:PAIRED]-() WITH c LIMIT 2 SET c.colour = 'red'")
	source.Run("MATCH (:Payment {at: date('2020-03-01')})<-[sent:SENT]-() DELETE sent")
	again := decode[plan.Plan](s.run(exitOK, "plan", "--json"))
	requireEqual(t, "the context that was linked before", again.Context, want)
	requireEqual(t, "what has a new rule", again.NewlyTimed, runs.Breakdown{})
	s.run(exitOK, "archive").says("  Country", "Deleted by the application", "archive.keys settles", "Card: 2 nodes")

	stored := s.lastRun().Run
	nothingDue := decode[plan.Plan](s.run(exitOK, "plan", "--before", "2019", "--json"))
	requireEqual(t, "the context while nothing is due", nothingDue.Context, runs.ContextCounts{})
	s.run(exitOK, "archive", "--before", "2019")
	status := decode[rangeread.Coverage](s.run(exitOK, "status", "--json"))
	requireEqual(t, "the context in the status", status.Context, want)
	requireEqual(t, "the context nodes in the status", status.ContextNodes, want.Nodes)
	requireEqual(t, "the due relationships in the status", status.Relationships, 6)
	s.run(exitOK, "status").says("Context, as of run "+stored.String(), "  NOTED")

	s.configure(bankSettings + "    - {label: Customer, time: since}\n    - {type: NOTED, time: at}\n")
	source.Run("MATCH ()-[r:NOTED]->() SET r.at = date('2024-01-01')")
	s.run(exitOK, "plan").says("Customer was context in the last run, and a new rule gives 12 nodes a time",
		"NOTED was context in the last run, and a new rule gives 12 relationships a time")
}

// requireLinkedContext checks --context on the archive of fillBank.
func requireLinkedContext(s *site, source *testbed.Graph) {
	s.t.Helper()
	s.run(exitOK, "export", "--all", "--out", "whole").
		says("72 context nodes", "(REVERSES 3). --neighbors includes them")
	s.run(exitOK, "export", "--all", "--context", "linked", "--out", "linked").says("3 context nodes")
	manifest := readFile(s.t, filepath.Join(s.dir, "linked", "manifest.json"))
	if !strings.Contains(manifest, `"context": "linked"`) {
		s.t.Errorf("the manifest does not name its context:\n%s", manifest)
	}
	s.run(exitUsage, "export", "--all", "--context", "some", "--out", "none").says("--context", "give whole or linked")
	s.run(exitUsage, "restore", "--all", "--context", "whole", "--dry-run").says("--context", "--into")
	s.run(exitUsage, "restore", "--run", "20240331T020000Z", "--context", "linked", "--into", source.URL).
		says("--context", "--run")
}

func TestALoadTakesOnlyTheLinkedContext(t *testing.T) {
	s := newSite(t, bankSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillBank(source)
	s.run(exitOK, "archive")

	source.Wipe()
	s.setEnv("COLDGRAPH_INTO_PASSWORD", source.Password)
	s.run(exitOK, "restore", "--all", "--context", "linked", "--yes", "--into", source.URL).says("(REVERSES 3)")
	requireCount(t, source, "(:Account)-[:SENT]->(:Payment)", 3)
	requireEqual(t, "the nodes that were loaded", nodeCount(source), 6)
}
