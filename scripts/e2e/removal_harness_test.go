package e2e

import (
	"testing"

	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const lenderSettings = `
archive:
  before: 2023
  max_delete_percent: 100
  keys: {Borrower: [email], Loan: [number]}
  rules:
    - {label: Repayment, time: at, take_along: [-HAS_FEE->]}
    - {type: VISITED, time: at}
`

// The addresses repeat nothing, so that compression leaves them as they are on the server's disk.
const (
	annsAddress = "Zq7xK2wV9j@pR4mY8cT.hB5"
	ann         = "Borrower:email=" + annsAddress
	bob         = "Borrower:email=bob@example.com"
	toRepayment = "-TOOK->-REPAID->-HAS_FEE->"
)

// lenderGraph has three borrowers with a loan each, and for each year from 2020 to 2022 two repayments of each loan,
// with a fee, and a visit of each borrower to the branch. A repayment of 2021 corrects one of 2020.
const lenderGraph = `
CREATE (branch:Branch {town: 'Ely'})
WITH branch
UNWIND [['Ann', '` + annsAddress + `', 1], ['Bob', 'bob@example.com', 2], ['Cy', 'cy@example.com', 3]] AS row
CREATE (branch)<-[:AT]-(b:Borrower {name: row[0], email: row[1], tier: 'basic'})
       -[:TOOK {signed: row[0]}]->(loan:Loan {number: row[2]})
WITH branch, b, loan UNWIND range(2020, 2022) AS year
CREATE (b)-[:VISITED {at: date({year: year, month: 5})}]->(branch)
WITH branch, loan, year UNWIND [3, 9] AS month
CREATE (loan)-[:REPAID]->
       (r:Repayment {at: date({year: year, month: month}), amount: loan.number * 10000 + year + month})
       -[:HAS_FEE]->(:Fee {amount: 1}), (r)-[:BOOKED_AT]->(branch)
WITH count(*) AS made
MATCH (old:Repayment {amount: 32023, at: date('2020-03-01')}), (new:Repayment {amount: 32024, at: date('2021-03-01')})
CREATE (new)-[:CORRECTS]->(old)`

// newLenderSite has a source with lenderGraph, and an empty archive. Its removals do not wait for the server's disk.
func newLenderSite(t *testing.T) (*site, *testbed.Graph) {
	s := newSite(t, lenderSettings)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", s.archive.WithoutRetentionLeases())
	source := s.useSource(testbed.Neo4j(t))
	source.Run(lenderGraph)
	return s, source
}

// lenderAfter returns lenderGraph as some statements leave it. It empties the database before and after.
func lenderAfter(database *testbed.Graph, statements ...string) oracle.Graph {
	graph := graphOf(database, append([]string{lenderGraph}, statements...)...)
	database.Wipe()
	return graph
}

// erase requires the exit code, and returns the record.
func (s *site) erase(code int, args ...string) lifecycle.Record {
	s.t.Helper()
	return decode[lifecycle.Record](s.run(code, eraseCommand(args...)...))
}

func eraseCommand(args ...string) []string {
	return append([]string{"erase", "--yes", "--json", "--reason", "request 17"}, args...)
}

// expire requires success, and returns the record.
func (s *site) expire(args ...string) lifecycle.Record {
	s.t.Helper()
	return decode[lifecycle.Record](s.run(exitOK, append([]string{"expire", "--yes", "--json"}, args...)...))
}

// requireExpiryKeeps expires before a date, and requires that an export is as it was, and the archive sound.
func (s *site) requireExpiryKeeps(date string, export ...string) {
	s.t.Helper()
	before := s.export(export...)
	s.expire("--before", date)
	s.requireExport(before.Graph, export...)
	s.verify(exitOK)
}

func (s *site) hold(name string, args ...string) {
	s.t.Helper()
	s.run(exitOK, append([]string{"legal-hold", "add", name, "--reason", "court order"}, args...)...)
}

func requireExtent(t *testing.T, record lifecycle.Record, nodes, relationships int64) {
	t.Helper()
	if record.Nodes != nodes || record.Relationships != relationships {
		t.Errorf("want %d nodes and %d relationships, got %+v", nodes, relationships, record)
	}
}

// documents counts the versions of nodes and relationships.
func (s *site) documents() int64 {
	return s.archive.Count(s.archive.Prefix+"-nodes") + s.archive.Count(s.archive.Prefix+"-rels")
}
