package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAHeldSubjectSurvivesErasureAndExpiry(t *testing.T) {
	s, source := newLenderSite(t)
	s.purge("--before", "2021")
	held := []string{"--subject", ann, "--along", toRepayment}
	s.hold("case-1", held...)
	s.purge() // The hold also covers what is archived after it.
	source.Run("MATCH (n) WHERE n:Borrower OR n:Loan DETACH DELETE n")
	before := s.export(held...)

	for _, request := range [][]string{
		{"--subject", ann},
		{"--subject", ann, "--redact", "name"},
		{"--subject", "Loan:number=1", "--dry-run"},
		{"--subject", "Branch:town=Ely"},
	} {
		s.run(exitRefused, eraseCommand(request...)...).says("the legal hold case-1")
	}
	requireExtent(t, s.erase(exitOK, "--subject", bob, "--along", toRepayment), 14, 23)
	if record := s.expire("--before", "2023"); record.Spared.Held["case-1"] != 12 || record.Nodes != 12 {
		t.Errorf("Ann's 12 nodes should be spared, and Cy's go: %+v", record)
	}
	s.requireExport(before.Graph, held...)
	s.verify(exitOK)

	s.run(exitUsage, "legal-hold", "add", "case-1", "--all", "--reason", "again").says("exists")
	s.run(exitUsage, "legal-hold", "release", "case-2").says("there is case-1")
	s.run(exitOK, "legal-hold", "list").says("case-1", "court order", toRepayment)
	s.run(exitOK, "legal-hold", "release", "case-1")
	if holds := decode[legalhold.Holds](s.run(exitOK, "legal-hold", "list", "--json")); len(holds) > 0 {
		t.Errorf("still in force: %+v", holds)
	}
	s.erase(exitOK, held...)
	s.requireNoTrace(annsAddress)
}

func TestAHeldRangeKeepsItsDataAndItsContext(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	s.run(exitUsage, "legal-hold", "add", "audit", "--all", "--reason", "tax").says("the archive is empty")
	s.purge("--before", "2021")
	source.Run("MATCH (b:Borrower {name: 'Bob'}) SET b.tier = 'gold' CREATE (:Borrower {email: 'new@example.com'})")
	s.purge("--before", "2022")
	source.Run("MATCH (b:Borrower {email: 'new@example.com'}) DELETE b")
	s.purge()
	s.hold("audit", year(2020)...)
	whole := append(year(2020), "--neighbors")
	before := s.export(whole...)

	s.run(exitRefused, eraseCommand("--subject", bob, "--redact", "name")...).says("audit", "1 Jan 2020 to 31 Dec 2020")
	requireExtent(t, s.erase(exitOK, "--subject", "Borrower:email=new@example.com"), 1, 0)
	if record := s.expire("--before", "2023"); record.Spared.Held["audit"] == 0 {
		t.Errorf("nothing is counted as held: %+v", record)
	}
	s.requireExport(before.Graph, whole...)
	s.requireNoTrace(`{"date":"2022`)
	s.verify(exitOK)

	const token = "a-token-for-the-legal-holds"
	page := s.withEnv("COLDGRAPH_UI_TOKEN", token).startService("ui")
	page.token = token
	_, body := page.fetch("/archive")
	for _, phrase := range []string{"Legal holds", "court order", "1 Jan 2020 to 31 Dec 2020", "request 17"} {
		if !strings.Contains(body, phrase) {
			t.Errorf("the Archive page lacks %q:\n%.3000s", phrase, body)
		}
	}
}

func TestAHeldRangeKeepsTheContextOfItsLateData(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	s.purge("--before", "2021")
	source.Run("CREATE (:Loan {number: 4, state: 'open'})-[:REPAID]->(:Repayment {at: date('2020-06-01')})")
	s.purge("--before", "2021")
	source.Run("MATCH (l:Loan {number: 4}) SET l.state = 'closed'")
	s.purge()
	s.hold("audit", year(2020)...)
	s.requireExpiryKeeps("2022", year(2020)...)
}

// A relationship records the times that its ends had when it was archived.
func TestAHeldRangeKeepsTheLinksOfWhatWasRedatedIntoIt(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	source.Run("MATCH (r:Repayment {amount: 32024}) SET r.at = date('2020-12-01'), r.number = 7")
	source.Run("CREATE CONSTRAINT FOR (r:Repayment) REQUIRE r.number IS UNIQUE")
	s.run(exitOK, "archive")
	source.Run("MATCH (:Repayment {number: 7})-[:CORRECTS]->(old) DETACH DELETE old")
	source.Run("MATCH (r:Repayment {number: 7}) SET r.at = date('2021-03-01')")
	s.purge()
	// An erasure of the other end must find the snapshots of that range too.
	preview := s.erase(exitOK, "--subject", "Repayment:amount=32023", "--dry-run")
	if !slices.Contains(preview.Months, "2021-03") {
		t.Errorf("the erasure's months lack the new one of its neighbour: %v", preview.Months)
	}

	s.hold("audit", year(2021)...)
	whole := append(year(2021), "--neighbors")
	s.requireExpiryKeeps("2022", whole...)
}
