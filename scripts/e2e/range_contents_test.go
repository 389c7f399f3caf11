package e2e

import (
	"testing"

	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// These tests each show one rule of what a range holds, on a graph that is small enough to read.

// newRangeSite fills the source, and has settings under which all of 2020 may be purged. They end with more keys of
// `archive`, which include the rules.
func newRangeSite(t *testing.T, keys string, statements ...string) (*site, *testbed.Graph) {
	s := newSite(t, rangeSettings(keys))
	source := s.useSource(testbed.Neo4j(t))
	for _, statement := range statements {
		source.Run(statement)
	}
	return s, source
}

func rangeSettings(keys string) string {
	return "archive: {before: 2021, max_delete_percent: 100, " + keys + "}"
}

const orderRule = "rules: [{label: Order, time: at}]"

func TestARangeHasTheContextSeveralHopsDeep(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const graph = `UNWIND [2020, 2021] AS y
		CREATE (:Country {name: 'country ' + y})<-[:LIVES_IN]-(:Customer {name: 'customer ' + y})-[:OWNS]->
			(:Account {iban: y})-[:SENT]->(:Transaction {at: date({year: y, month: 3, day: 5})})-[:ON]->
			(:Day {day: 5})<-[:HAS]-(:Month {month: 3})<-[:HAS]-(:Year {year: y})`
	s, source := newRangeSite(t, "rules: [{label: Transaction, time: at}]", graph, "CREATE (:Unrelated)")
	s.purge()
	want := graphOf(source, graph, "MATCH (t:Transaction) WHERE t.at.year = 2021 DETACH DELETE t")
	s.requireExport(want, year(2020)...)
}

func TestARangeHasWhatWasPurgedAndNotWhatWasCopied(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newRangeSite(t, `rules: [{label: Order, time: at, take_along: ["-HAS_LINE->"]}]`,
		"CREATE CONSTRAINT FOR (o:Order) REQUIRE o.number IS UNIQUE",
		`CREATE (ann:Customer {name: 'Ann'}), (:Customer {name: 'Bo'}) WITH ann UNWIND range(1, 4) AS i
		CREATE (o:Order {number: i, invoice: 'i' + i, parcel: 'p' + i, at: date({year: 2020, month: i})})
		FOREACH (_ IN CASE WHEN i < 4 THEN [1] END | CREATE (o)-[:BY]->(ann))
		FOREACH (n IN range(1, CASE i WHEN 4 THEN 3 ELSE 2 END) | CREATE (o)-[:HAS_LINE]->(:Line {sku: n}))`)
	s.run(exitOK, "archive")
	source.Run("MATCH (o:Order {number: 1})-[r:BY]->(), (bo {name: 'Bo'}) DELETE r CREATE (o)-[:BY]->(bo)")
	source.Run(`MATCH (o:Order {number: 2})-->(line:Line {sku: 1})
		DETACH DELETE line CREATE (o)-[:HAS_LINE]->(:Line {sku: 9})`)
	source.Run("MATCH (o:Order {number: 3}) SET o.number = 30")
	source.Run("MATCH (o:Order {number: 4}) SET o.at = date('2020-11-01')")
	want := oracle.ReadSource(source)

	if report := s.purge(); report.Nodes.Deleted != 13 || report.Relationships.Deleted != 12 {
		t.Errorf("purged %+v and %+v, want 13 and 12", report.Nodes, report.Relationships)
	}
	s.requireExport(want, year(2020)...)
	s.requireArchived(13, 12)
}

func TestARangePastTheCutoffHasNothingThatWasNeverDue(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const archived = "CREATE (:Order {at: date('2020-11-01')})-[:NEXT]->(:Order {at: date('2020-12-01')})"
	s, source := newRangeSite(t, "cut_links: true, "+orderRule, archived+"-[:NEXT]->(:Order {at: date('2021-02-01')})")
	s.purge()
	want := graphOf(source, archived)
	pastTheCutoff := []string{"--from", "2020-Q3", "--to", "2021-Q2"}
	got := s.requireExport(want, pastTheCutoff...)
	if got.LinksLeftOut != 1 || got.Warning(partialWarning) == "" {
		t.Errorf("the export leaves out %d links, and warns of %q", got.LinksLeftOut, got.Warnings)
	}
	s.requireExport(want, "--all")
	marked := graphOf(source, archived+"-[:NEXT]->(:Order:_OutOfRange {at: date('2021-02-01')})")
	s.requireExport(marked, append(pastTheCutoff, "--neighbors")...)
}

func TestADateStaysOnItsDayInAnotherTimezone(t *testing.T) {
	const february = `UNWIND [date('2020-02-01'), date('2020-02-29'), '2020-02-01', '2020-02-29 23:30:00'] AS at
		CREATE (:Order {at: at})`
	const aroundIt = `UNWIND [date('2020-01-31'), date('2020-03-01'), '2020-01-31 23:30:00', '2020-03-01'] AS at
		CREATE (:Order {at: at})`
	// An instant has no day of its own. These two are in February in only one of the zones.
	instants := map[string]string{
		"America/New_York": "CREATE (:Order {at: datetime('2020-03-01T02:00:00Z')})",
		"Asia/Tokyo":       "CREATE (:Order {at: datetime('2020-01-31T22:00:00Z')})",
	}
	s, source := newRangeSite(t, orderRule, february, aroundIt, instants["America/New_York"], instants["Asia/Tokyo"])
	s.purge()
	for zone, instant := range instants {
		want := graphOf(source, february, instant)
		s.withEnv("COLDGRAPH_TIMEZONE", zone).requireExport(want, "--from", "2020-02", "--to", "2020-02")
	}
}

func TestRestoreIntoMarksAnEndOutsideTheRange(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const graph = `CREATE (c:Customer {name: 'Ann'}),
		(:Order {at: date('2019-12-30')})<-[:PAID {at: date('2020-01-02')}]-(c),
		(:Order {at: date('2020-06-01')})<-[:PAID {at: date('2020-06-02')}]-(c)`
	s, database := newRangeSite(t, "rules: [{label: Order, time: at}, {type: PAID, time: at}]", graph)
	s.purge()
	want := graphOf(database, graph, "MATCH (o:Order) WHERE o.at.year = 2019 SET o:_OutOfRange")
	s.requireExport(want, year(2020)...)

	database.Wipe()
	s.setEnv("COLDGRAPH_INTO_PASSWORD", database.Password)
	s.run(exitOK, append([]string{"restore", "--yes", "--into", database.URL}, year(2020)...)...)
	requireGraphIs(t, database, want)
}

// twoCustomers are Ann, who has an order of 2020, and Bo, who has none.
const twoCustomers = `CREATE (:Order {at: date('2020-05-01')})-[:BY]->
	(:Customer {name: 'Ann', since: date('2018-01-01')})-[:LIVES_IN]->(:Country {name: 'NL'}),
	(:Customer {name: 'Bo', since: date('2021-03-01')})-[:LIVES_IN]->(:Country {name: 'BE'})`

func TestAClosedYearKeepsItsCustomersWhenTheyGetARule(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newRangeSite(t, orderRule, twoCustomers)
	want := oracle.ReadSource(source)
	s.purge()
	s.configure(rangeSettings("rules: [{label: Order, time: at}, {label: Customer, time: since}]"))
	if report := s.purge("--before", "2022"); report.Nodes.Deleted != 2 {
		t.Fatalf("purged %+v, want both customers", report.Nodes)
	}
	s.requireExport(want, year(2020)...)
}

func TestLateDataAddsOnlyTheContextThatItTouches(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const lateOrders = `MATCH (ann:Customer {name: 'Ann'})
		CREATE (:Order {at: date('2020-07-01')})-[:BY]->(ann),
			(:Order {at: date('2020-08-01')})-[:BY]->(:Customer {name: 'Cy'})`
	s, source := newRangeSite(t, "keys: {Customer: [name]}, "+orderRule, twoCustomers)
	s.purge()
	source.Run(lateOrders)
	source.Run(`MATCH (ann {name: 'Ann'})-[r:LIVES_IN]->(), (be {name: 'BE'}), (cy {name: 'Cy'})
		SET ann.vip = 1 DELETE r
		CREATE (ann)-[:LIVES_IN]->(be), (cy)-[:LIVES_IN]->(:Country {name: 'FR'}), (:Customer {name: 'Di'})`)
	s.purge()
	s.requireExport(graphOf(source, twoCustomers, lateOrders), year(2020)...)
}

func TestADraftThatIsDatedLateIsInItsRangeWithItsDate(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const draft = "MATCH (bo {name: 'Bo'}) CREATE (:Order {number: 7})-[:BY]->(bo)"
	const dateIt = "MATCH (o:Order {number: 7}) SET o.at = date('2020-12-01')"
	s, source := newRangeSite(t, "keys: {Order: [number]}, "+orderRule, twoCustomers, draft)
	s.purge()
	source.Run(dateIt)
	s.purge()
	s.requireExport(graphOf(source, twoCustomers, draft, dateIt), year(2020)...)
}

func TestLinkedContextIsWhatTheRangeTouches(t *testing.T) {
	s, source := newRangeSite(t, orderRule, twoCustomers)
	s.purge()
	linked := graphOf(source, twoCustomers, "MATCH (n) WHERE n:Country OR n.name = 'Bo' DETACH DELETE n")
	s.requireExport(linked, "--all", "--context", "linked")
	s.requireExport(graphOf(source, twoCustomers), "--all", "--context", "whole")
}

func TestWhatIsLeftOutLeavesNoTrace(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newRangeSite(t, "leave_out: [Credential, HAS_TOKEN, Customer.passwordHash], "+orderRule,
		"CREATE CONSTRAINT FOR (c:Credential) REQUIRE c.id IS UNIQUE",
		`CREATE (o:Order {at: date('2020-05-01')})-[:BY]->(ann:Customer {name: 'Ann', passwordHash: 'secret 1'}),
			(o)-[:SIGNED_WITH]->(used:Credential:Card {id: 7, pin: 'secret 2'}),
			(used)-[:KEPT_IN]->(:Vault {place: 'secret 3'}),
			(ann)-[:HOLDS {note: 'secret 4'}]->(used), (ann)-[:HOLDS]->(:Credential {id: 'secret 5'}),
			(ann)-[:HAS_TOKEN {scope: 'secret 6'}]->(:Token {value: 'secret 7'})`)
	original := source.Fingerprint()
	s.purge()
	s.restore(exitOK, 1, 2, "--all")
	requireGraph(t, source, original)

	want := graphOf(source, `CREATE (o:Order {at: date('2020-05-01')})-[:BY]->(:Customer {name: 'Ann'}),
		(o)-[:SIGNED_WITH]->(:Credential:Card {id: 7})`)
	s.requireExport(want, year(2020)...)
	s.requireNoTrace("secret")
}
