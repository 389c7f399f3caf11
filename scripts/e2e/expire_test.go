package e2e

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// delete2020 takes out of lenderGraph what is dated before 2021.
var delete2020 = []string{
	"MATCH (r:Repayment)-[:HAS_FEE]->(fee) WHERE r.at.year = 2020 DETACH DELETE r, fee",
	"MATCH ()-[v:VISITED]->() WHERE v.at.year = 2020 DELETE v",
}

func TestExpiryLeavesLaterRangesAsTheyWere(t *testing.T) {
	s, source := newLenderSite(t)
	source.Run("MATCH (b:Branch) CREATE (b)<-[:AT]-(:Borrower {name: 'left early', email: 'early@example.com'}), " +
		"(b)<-[:AT]-(:Borrower {name: 'left late', email: 'late@example.com'})")
	source.Run("MATCH (b:Borrower {name: 'Bob'}) SET b.tier = 'trial'")
	first := s.purge("--before", "2021")
	source.Run("MATCH (b:Borrower {name: 'left early'}) DETACH DELETE b")
	source.Run("MATCH (b:Borrower {name: 'Bob'}) SET b.tier = 'silver'")
	s.purge("--before", "2021-07")
	source.Run("MATCH (b:Borrower {name: 'left late'}) DETACH DELETE b")
	source.Run("MATCH (b:Borrower {name: 'Bob'}) SET b.tier = 'gold'")
	s.purge()
	ranges := [][]string{year(2021), year(2022), {"--from", "2021-Q1", "--to", "2021-Q2"}}
	var before []oracle.Export
	for _, flags := range ranges {
		before = append(before, s.export(flags...))
	}
	documents := s.documents()

	guarded := s.withEnv("COLDGRAPH_ARCHIVE_MAX_DELETE_PERCENT", "25")
	guarded.run(exitRefused, "expire", "--yes", "--before", "2021").says("33.3%", "--max-delete-percent 34")
	guarded.run(exitUsage, "expire", "--yes").says("set archive.keep_for")
	guarded.run(exitUsage, "expire", "--yes", "--before", "2210").says("in the future")
	s.run(exitOK, "expire", "--dry-run", "--before", "2021").says("Would remove 14 nodes and 23 relationships")
	if s.documents() != documents {
		t.Fatal("a refusal or a dry run has removed something")
	}

	record := guarded.expire("--before", "2021", "--max-delete-percent", "34")
	if record.Documents != documents-s.documents() {
		t.Errorf("%d documents went, and the record is %+v", documents-s.documents(), record)
	}
	for i, flags := range ranges {
		if warning := s.requireExport(before[i].Graph, flags...).Warning("expired"); warning != "" {
			t.Errorf("%v warns: %s", flags, warning)
		}
	}
	for _, gone := range []string{"left early", "trial", `{"date":"2020`} {
		s.requireNoTrace(gone)
	}
	if s.export("--all").Warning("before 1 Jan 2021 has expired") == "" {
		t.Error("the whole archive does not say what has expired")
	}
	s.verify(exitOK)
	s.run(exitUsage, "restore", "--yes", "--run", first.Run.String()).says("erased or has expired")
	requireExtent(t, s.expire("--before", "2021"), 0, 0)
}

func TestWhatExpiredIsNotCopiedAgain(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	want := lenderAfter(source, delete2020...)
	source.Run(lenderGraph)
	s.run(exitOK, "archive")
	requireExtent(t, s.expire("--before", "2021"), 12, 22)

	report := decode[runs.Report](s.run(exitOK, "archive", "--json"))
	if report.Nodes.Expired != 12 || report.Relationships.Expired != 22 || len(report.Documents) > 0 {
		t.Errorf("the copy should pass over 12 and 22, and write nothing: %+v", report)
	}
	s.requireExport(want, "--all")

	// A purge deletes nothing without a copy, so it makes one, once.
	s.purge()
	requireCount(t, source, "(n:Repayment)", 0)
	requireExtent(t, s.expire("--before", "2021"), 12, 22)
	s.requireExport(want, "--all")
	s.verify(exitOK)
}

func TestExpiryKeepsTheEndsOfNewerRelationships(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	source.Run("MATCH (b:Borrower {name: 'Bob'})-->(:Loan)-->(r:Repayment {at: date('2020-03-01')}) " +
		"CREATE (b)-[:VISITED {at: date('2022-01-05')}]->(r)")
	s.purge()
	before := s.export(year(2022)...)

	if record := s.expire("--before", "2021"); record.Spared.Linked != 1 || record.Nodes != 11 {
		t.Errorf("one repayment should stay: %+v", record)
	}
	s.requireExport(before.Graph, year(2022)...)
	s.verify(exitOK)
	s.expire("--before", "2023")
	s.requireNoTrace(`"amount":2`)
	s.verify(exitOK)
}

// A closed year keeps its borrowers, though a later rule dates them before all else.
func TestExpiryKeepsContextThatGotARuleLater(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	source.Run("MATCH (l:Loan) SET l.opened = date('2010-01-01')")
	s.purge()
	s.configure(lenderSettings + "    - {label: Loan, time: opened}\n")
	s.purge()
	requireCount(t, source, "(n:Loan)", 0)
	s.requireExpiryKeeps("2021", year(2022)...)
}

func TestTheAgentExpiresAndGivesTheDiskBack(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, "archive: {older_than: 1y, keep_for: 5y, delete: true, max_delete_percent: 100, "+
		"rules: [{label: Event, time: at}]}")
	source := s.useSource(testbed.Neo4j(t))
	source.Run("UNWIND range(1, 20000) AS i "+
		"CREATE (:Event {at: $now - duration({years: 2 + i % 2 * 4}), text: randomUUID()})",
		map[string]any{"now": time.Now()})
	s.purge()
	events := s.archive.Prefix + "-node-event"
	bytes := func() int64 {
		s.archive.Do("POST", events+"/_flush", "")
		s.archive.Count(events)
		statistics := s.archive.Do("GET", events+"/_stats/store", "")
		return gjson.GetBytes(statistics, "_all.primaries.store.size_in_bytes").Int()
	}
	before := bytes()

	mistyped := s.withEnv("COLDGRAPH_ARCHIVE_KEEP_FOR", "5d", "COLDGRAPH_ARCHIVE_MAX_DELETE_PERCENT", "60").
		startService("agent", "archival", "--now")
	mistyped.awaitPhrases("nothing has expired", "check archive.keep_for")
	mistyped.terminate()

	agent := s.startService("agent", "archival", "--now")
	agent.awaitPhrases("the expiry is finished")
	agent.terminate()
	if left := s.archive.Count(events); left != 10000 || bytes() > before*6/10 {
		t.Errorf("%d events are left, in %d bytes of %d", left, bytes(), before)
	}
	s.verify(exitOK)
}

// A stub is no context, but the years that show it keep their links to it all the same.
func TestExpiryKeepsAStubThatGotARuleLater(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	source.Run("MATCH (l:Loan) SET l.opened = date('2010-01-01')")
	s.configure(lenderSettings + "  leave_out: [Loan]\n")
	s.purge()
	s.configure(lenderSettings + "    - {label: Loan, time: opened}\n")
	s.purge()
	s.requireExpiryKeeps("2021", year(2022)...)
}

func TestANeighbourExpiresThoughAnErasureTookItsLink(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	s.purge("--before", "2021") // The repayment of 2021 that corrects one of 2020 is stored as its neighbour.
	source.Run("MATCH (r:Repayment) WHERE r.amount IN [32023, 32024] DETACH DELETE r")
	s.erase(exitOK, "--subject", "Repayment:amount=32023")
	s.expire("--before", "2022")
	s.requireNoTrace(`"amount":32024`)
	s.verify(exitOK)
}

func TestALinkThatLeftTheContextKeepsNobodyFromExpiring(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	source.Run("MATCH (b:Branch) CREATE (b)<-[:AT]-(:Borrower {email: 'left@example.com'})" +
		"-[:DRAFTED]->(:Repayment {amount: 5})")
	s.run(exitOK, "archive", "--before", "2020-04")
	source.Run("MATCH ()-[:DRAFTED]->(r) SET r.at = date('2030-01-01')")
	s.run(exitOK, "archive", "--before", "2020-10")
	source.Run("MATCH (b:Borrower {email: 'left@example.com'}) DETACH DELETE b")
	s.purge()

	s.expire("--before", "2021")
	s.requireNoTrace("left@example.com")
	s.verify(exitOK)
}
