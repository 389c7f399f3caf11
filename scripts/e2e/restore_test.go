package e2e

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const northwindRules = "archive: {before: 1998, max_delete_percent: 100, rules: [{label: Order, time: orderDate}]}"

type restoreOutput struct {
	Run string
	runs.RestoreReport
}

// purge copies and deletes what is due.
func (s *site) purge(args ...string) runs.Report {
	s.t.Helper()
	return decode[runs.Report](s.run(0, append([]string{"archive", "--delete", "--yes", "--json"}, args...)...))
}

// restore requires the exit code, and how many nodes and relationships are put back.
func (s *site) restore(code int, nodes, relationships int64, args ...string) restoreOutput {
	s.t.Helper()
	p := s.run(code, append([]string{"restore", "--yes", "--json"}, args...)...)
	got := decode[restoreOutput](p)
	if got.Nodes.Restored != nodes || got.Relationships.Restored != relationships {
		s.t.Fatalf("restore %v should put back %d nodes and %d relationships:\n%s", args, nodes, relationships, &p.stdout)
	}
	return got
}

// archives requires what a snapshot of everything would hold.
func (s *site) archives(nodes, relationships int64) {
	s.t.Helper()
	got := decode[rangeread.Counts](s.run(0, "export", "--all", "--json", "--out", s.t.TempDir()))
	if got.Nodes != nodes || got.Relationships != relationships {
		s.t.Errorf("the archive holds %+v, want %d nodes and %d relationships", got, nodes, relationships)
	}
}

// purgesUnchanged requires that a purge knows all that is due, and deletes it.
func (s *site) purgesUnchanged(nodes, relationships int64) {
	s.t.Helper()
	r := s.purge()
	if r.Nodes.Written+r.Relationships.Written+r.Recopied > 0 || r.Nodes.Deleted != nodes || r.Relationships.Deleted != relationships {
		s.t.Errorf("want %d and %d deleted and none written, got %+v and %+v, and %d recopied", nodes, relationships, r.Nodes, r.Relationships, r.Recopied)
	}
}

func requireGraph(t *testing.T, graph *testbed.Graph, want []string) {
	t.Helper()
	if got := graph.Fingerprint(); !slices.Equal(got, want) {
		t.Fatalf("the graph has %d entities, want %d:\n%.3000s", len(got), len(want), cmp.Diff(want, got))
	}
}

func TestRestoreNorthwind(t *testing.T) {
	s := newSite(t, northwindRules)
	source := s.use(testbed.Northwind(t))
	original := source.Fingerprint()
	s.purge()

	documents := s.archive.Count(s.archive.Prefix + "-*")
	t.Log(&s.run(0, "restore", "--all", "--dry-run").says("To restore", "560", "2,024", "Nothing has been written").stdout)
	if source.Int("MATCH (o:Order) RETURN count(o)") != 270 || s.archive.Count(s.archive.Prefix+"-*") != documents {
		t.Error("a dry run wrote")
	}
	first := s.restore(0, 560, 2024, "--all")
	requireGraph(t, source, original)
	t.Log(&s.run(0, "status").says("560 nodes, 2,024 relationships", "(restored 2,584)").stdout)
	t.Log(&s.run(0, "status", "--run", first.Run).says("A restore of the whole archive", "spares what was restored until").stdout)
	if held := s.purge(); held.Nodes.Deleted+held.Nodes.Written > 0 || held.KeptReasons[runs.KeptAfterRestore] < 560 {
		t.Errorf("a purge during the hold: %+v", held.Tally)
	}

	if again := s.restore(0, 0, 0, "--all", "--hold", "0"); again.Nodes.Live != 560 || again.Relationships.Live != 2024 {
		t.Errorf("the second restore: %+v", again)
	}
	s.purgesUnchanged(560, 2024)
	s.archives(560, 2024)

	s.restore(0, 408, 1467, "--from", "1997", "--to", "1997", "--hold", "0")
	s.restore(0, 152, 557, "--from", "1996", "--to", "1996", "--hold", "0")
	requireGraph(t, source, original)
	s.purgesUnchanged(560, 2024)
	s.archives(560, 2024)
}

func TestRestoreRefusesWrongCalls(t *testing.T) {
	s := newSite(t, "")
	for phrase, args := range map[string][]string{
		"add --yes":                   {"--all"},
		"the range is missing":        {"--yes"},
		"--hold: \"3m\" is ambiguous": {"--all", "--hold", "3m"},
		"is not a run":                {"--run", "yesterday"},
		"has no run":                  {"--run", "20200101T000000Z", "--yes"},
		"[all run]":                   {"--run", "20200101T000000Z", "--all"},
		"is empty":                    {"--all", "--yes"},
		"--into: this is not a URL":   {"--all", "--into", ""},
		"--into is missing":           {"--all", "--into-database", "copy"},
	} {
		s.run(2, append([]string{"restore"}, args...)...).says(phrase)
	}
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("refused calls created %v", indices)
	}
}

func TestRestoreUndoesOneRun(t *testing.T) {
	s := newSite(t, "archive: {max_delete_percent: 100, cut_links: true, rules: [{label: Event, time: at}]}")
	source := s.use(testbed.Neo4j(t))
	source.Run(`CREATE (hub:Hub {name: 'h'}), (a:Event {at: date('2019-06-01')})-[:NEXT]->(b:Event {at: date('2020-06-01')})-[:NEXT]->
		(c:Event {at: date('2021-06-01')})-[:NEXT]->(d:Event {at: date('2024-06-01')})
		FOREACH (e IN [a, b, c, d] | CREATE (e)-[:AT]->(hub))`)
	original := source.Fingerprint()
	first := s.purge("--before", "2020")
	between := source.Fingerprint()
	copied := decode[runs.Report](s.run(0, "archive", "--before", "2021", "--json"))
	second := s.purge("--before", "2022")

	s.run(2, "restore", "--run", copied.Run.String(), "--yes").says("deleted nothing")
	s.restore(0, 2, 4, "--run", second.Run.String(), "--hold", "0")
	requireGraph(t, source, between)
	s.restore(0, 1, 2, "--run", first.Run.String(), "--hold", "0")
	requireGraph(t, source, original)

	// The neighbours of 2020 come with their links to it, and the rest of them with their own ranges.
	s.purge("--before", "2022")
	if got := s.restore(0, 3, 3, "--from", "2020", "--to", "2020"); got.BroughtAlong != 2 {
		t.Errorf("2020 brought %d nodes along", got.BroughtAlong)
	}
	s.restore(0, 0, 3, "--all")
	requireGraph(t, source, original)
	s.archives(3, 6)
}

func TestRestoreTypeRulesAndDependents(t *testing.T) {
	s := newSite(t, `archive: {before: 2022, max_delete_percent: 100, batch_size: 100, rules: [{type: PAID, time: at},
		{label: Order, time: at, take_along: ["-HAS->"]}]}`)
	source := s.use(testbed.Neo4j(t))
	fillPayments(source)
	source.Run(`CREATE (a:Till {n: 1}), (b:Till {n: 2}), (p:Product {name: 'tea'})
		FOREACH (_ IN range(1, 3) | CREATE (a)-[:PAID {at: 1600000000000}]->(b)
			CREATE (o:Order {at: date('2020-05-05')}) FOREACH (_ IN [1, 2] | CREATE (o)-[:HAS]->(:Line {quantity: 1})-[:OF]->(p)))`)
	original := source.Fingerprint()
	s.purge()

	// The application makes one of three equal payments again.
	source.Run("MATCH (a:Till {n: 1}), (b:Till {n: 2}) CREATE (a)-[:PAID {at: 1600000000000}]->(b)")
	s.restore(0, 0, 120, "--from", "2021", "--to", "2021", "--type", "PAID", "--hold", "0")
	s.restore(0, 9, 121+2+12, "--all", "--hold", "0")
	s.restore(0, 0, 0, "--all")
	requireGraph(t, source, original)
	source.Run("MATCH (:Till)-[r]->() DELETE r")
	s.restore(0, 0, 3, "--all", "--include-deleted", "--hold", "0")
	requireGraph(t, source, original)
	s.purgesUnchanged(9, 241+3+12)
	s.archives(9, 241+3+12)
}

func TestRestoreTheAwkwardGraph(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, `archive: {before: 2021, max_delete_percent: 100, rules: [{label: "*", time: at}]}`)
	source := s.use(testbed.Neo4j(t))
	source.FillAwkward()
	original := source.Fingerprint()
	purged := s.purge()
	s.restore(0, purged.Nodes.Deleted, purged.Relationships.Deleted, "--all")
	requireGraph(t, source, original)

	source.Wipe()
	s.set("COLDGRAPH_INTO_PASSWORD", source.Password)
	s.run(0, "restore", "--all", "--yes", "--into", source.URL).says("verified")
	requireGraph(t, source, original)
}
