package e2e

import (
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const northwindSettings = "archive: {before: 1998, max_delete_percent: 100, rules: [{label: Order, time: orderDate}]}"

func TestRestoreNorthwind(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, northwindSettings)
	source := s.useSource(testbed.Northwind(t))
	original := source.Fingerprint()
	s.purge()

	documents := s.archive.Count(s.archive.Prefix + "-*")
	s.run(exitOK, "restore", "--all", "--dry-run").
		says("To restore", "560", "2,024", "Nothing has been written").logOutput()
	if source.Int("MATCH (o:Order) RETURN count(o)") != 270 || s.archive.Count(s.archive.Prefix+"-*") != documents {
		t.Error("a dry run wrote")
	}
	first := s.restore(exitOK, 560, 2024, "--all")
	requireGraph(t, source, original)
	s.run(exitOK, "status").says("560 nodes, 2,024 relationships", "(restored 2,584)").logOutput()
	s.run(exitOK, "status", "--run", first.Run).
		says("A restore of the whole archive", "no purge deletes what was restored").logOutput()
	protected := s.purge()
	if protected.Nodes.Deleted+protected.Nodes.Written > 0 || protected.KeptReasons[runs.KeptProtected] < 560 {
		t.Errorf("a purge during the restore protection: %+v", protected.Tally)
	}

	again := s.restore(exitOK, 0, 0, "--all", "--hold", "0")
	if again.Nodes.Live != 560 || again.Relationships.Live != 2024 {
		t.Errorf("the second restore: %+v", again)
	}
	s.purgeUnchanged(560, 2024)
	s.requireArchived(560, 2024)

	s.restore(exitOK, 408, 1467, "--from", "1997", "--to", "1997", "--hold", "0")
	s.restore(exitOK, 152, 557, "--from", "1996", "--to", "1996", "--hold", "0")
	requireGraph(t, source, original)
	s.purgeUnchanged(560, 2024)
	s.requireArchived(560, 2024)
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
		s.run(exitUsage, append([]string{"restore"}, args...)...).says(phrase)
	}
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("refused calls created %v", indices)
	}
}

func TestRestoreUndoesOneRun(t *testing.T) {
	s := newSite(t, "archive: {max_delete_percent: 100, cut_links: true, rules: [{label: Event, time: at}]}")
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`CREATE (hub:Hub {name: 'h'}),
		(a:Event {at: date('2019-06-01')})-[:NEXT]->(b:Event {at: date('2020-06-01')})-[:NEXT]->
		(c:Event {at: date('2021-06-01')})-[:NEXT]->(d:Event {at: date('2024-06-01')})
		FOREACH (e IN [a, b, c, d] | CREATE (e)-[:AT]->(hub))`)
	original := source.Fingerprint()
	first := s.purge("--before", "2020")
	between := source.Fingerprint()
	copied := decode[runs.Report](s.run(exitOK, "archive", "--before", "2021", "--json"))
	second := s.purge("--before", "2022")

	s.run(exitUsage, "restore", "--run", copied.Run.String(), "--yes").says("deleted nothing")
	s.restore(exitOK, 2, 4, "--run", second.Run.String(), "--hold", "0")
	requireGraph(t, source, between)
	s.restore(exitOK, 1, 2, "--run", first.Run.String(), "--hold", "0")
	requireGraph(t, source, original)

	// The neighbours of 2020 come back with their relationships to it. Their other relationships come back with their
	// own ranges.
	s.purge("--before", "2022")
	if got := s.restore(exitOK, 3, 3, "--from", "2020", "--to", "2020"); got.BroughtAlong != 2 {
		t.Errorf("2020 brought %d nodes along", got.BroughtAlong)
	}
	s.restore(exitOK, 0, 3, "--all")
	requireGraph(t, source, original)
	s.requireArchived(3, 6)
}

func TestRestoreTypeRulesAndDependents(t *testing.T) {
	s := newSite(t, `archive: {before: 2022, max_delete_percent: 100, batch_size: 100, rules: [{type: PAID, time: at},
		{label: Order, time: at, take_along: ["-HAS->"]}]}`)
	source := s.useSource(testbed.Neo4j(t))
	fillPayments(source)
	source.Run(`CREATE (a:Till {n: 1}), (b:Till {n: 2}), (p:Product {name: 'tea'})
		FOREACH (_ IN range(1, 3) | CREATE (a)-[:PAID {at: 1600000000000}]->(b)
			CREATE (o:Order {at: date('2020-05-05')})
			FOREACH (_ IN [1, 2] | CREATE (o)-[:HAS]->(:Line {quantity: 1})-[:OF]->(p)))`)
	original := source.Fingerprint()
	s.purge()

	// The application makes one of three equal payments again.
	source.Run("MATCH (a:Till {n: 1}), (b:Till {n: 2}) CREATE (a)-[:PAID {at: 1600000000000}]->(b)")
	s.restore(exitOK, 0, 120, "--from", "2021", "--to", "2021", "--type", "PAID", "--hold", "0")
	s.restore(exitOK, 9, 121+2+12, "--all", "--hold", "0")
	s.restore(exitOK, 0, 0, "--all")
	requireGraph(t, source, original)
	source.Run("MATCH (:Till)-[r]->() DELETE r")
	s.restore(exitOK, 0, 3, "--all", "--include-deleted", "--hold", "0")
	requireGraph(t, source, original)
	s.purgeUnchanged(9, 241+3+12)
	s.requireArchived(9, 241+3+12)
}

func TestRestoreTheAwkwardGraph(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, `archive: {before: 2021, max_delete_percent: 100, rules: [{label: "*", time: at}]}`)
	source := s.useSource(testbed.Neo4j(t))
	source.FillAwkward()
	original := source.Fingerprint()
	purged := s.purge()
	s.restore(exitOK, purged.Nodes.Deleted, purged.Relationships.Deleted, "--all")
	requireGraph(t, source, original)

	source.Wipe()
	s.setEnv("COLDGRAPH_INTO_PASSWORD", source.Password)
	s.run(exitOK, "restore", "--all", "--yes", "--into", source.URL).says("verified")
	requireGraph(t, source, original)
}
