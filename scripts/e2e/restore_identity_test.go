package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

const orderSettings = "archive: {before: 2022, max_delete_percent: 100, keys: {Order: [number], Customer: [name]}, " +
	"rules: [{label: Order, time: at}]}"

func TestRestoreConflicts(t *testing.T) {
	s := newSite(t, orderSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE CONSTRAINT FOR (o:Order) REQUIRE o.number IS UNIQUE")
	source.Run(`UNWIND [[1, 'edited'], [2, 'remade'], [3, 'deleted'], [4, 'clashes'], [5, 'doubled']] AS row
		CREATE (:Order {number: row[0], at: date('2020-01-01')})-[:BY]->(:Customer {name: row[1]})`)
	source.Run(`CREATE (o:Order {number: 6, at: date('2020-01-01')}),
		(o)-[:AT]->(:Shop {town: 'same'}), (o)-[:AT]->(:Shop {town: 'old'}), (:Spare)`)
	s.purge()
	source.Run(`MATCH (c:Customer {name: 'edited'}), (shop:Shop {town: 'old'}), (spare:Spare)
		SET c.vip = true, shop.town = 'new', spare:Order, spare.number = 4, spare.live = true`)
	source.Run(`MATCH (c:Customer) WHERE c.name IN ['remade', 'deleted', 'doubled']
		FOREACH (_ IN CASE c.name WHEN 'remade' THEN [1] WHEN 'doubled' THEN [1, 2] ELSE [] END |
			CREATE (:Customer {name: c.name}))
		DELETE c`)

	s.run(exitIncomplete, "restore", "--all", "--dry-run").
		says("Order (number 4): a live node", "must be unique", "1 node and 4 relationships").
		says("Customer (name deleted), is no longer in the source", "several live nodes share").
		says("its end, Shop (Neo4j id", "name its key under archive.keys").
		logOutput()
	got := s.restore(exitIncomplete, 5, 3, "--all")
	if got.Nodes.Conflicts != 1 || got.Relationships.Conflicts != 4 || len(got.Conflicts) != 5 {
		t.Errorf("the conflicts: %+v", got)
	}
	requireCount(t, source, "(:Order {number: 1})-[:BY]->(:Customer {vip: true})", 1)
	requireCount(t, source, "(:Order {number: 2})-[:BY]->(:Customer {name: 'remade'})", 1)
	requireCount(t, source, "(o:Order {number: 4, live: true}) WHERE size(keys(o)) = 2 AND NOT (o)--()", 1)
	s.restore(exitIncomplete, 0, 0, "--all")

	source.Run("MATCH (o:Spare), (shop:Shop {town: 'new'}) SET shop.town = 'old' DELETE o")
	source.Run("MATCH (c:Customer {name: 'doubled'}) WITH c LIMIT 1 DELETE c")
	s.restore(exitIncomplete, 1, 3, "--all")
	s.restore(exitOK, 1, 1, "--all", "--include-deleted")
	requireCount(t, source, "(:Order)-->()", 7)
	s.run(exitOK, "archive")
	s.requireArchived(6, 7)
}

func TestRestoreSetsAsideWhatAConstraintRefuses(t *testing.T) {
	s := newSite(t, orderSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run("UNWIND range(0, 20) AS i CREATE (:Order {number: i % 20, at: date('2020-01-01')})")
	s.purge()
	source.Run("CREATE CONSTRAINT FOR (o:Order) REQUIRE o.number IS UNIQUE")
	got := s.restore(exitIncomplete, 20, 0, "--all")
	if len(got.Conflicts) != 1 || !strings.Contains(got.Conflicts[0].Name, "(number 0)") {
		t.Errorf("the conflicts: %+v", got.Conflicts)
	}
}

func TestRestoreLeavesWhatTheApplicationDid(t *testing.T) {
	s := newSite(t, orderSettings)
	source := s.useSource(testbed.Neo4j(t))
	// The order without a key is known through its edit by its receipt, which is distinctive.
	source.Run(`CREATE (c:Customer {name: 'c'})
		FOREACH (n IN range(1, 4) | CREATE (:Order {number: n, receipt: n, at: date('2020-01-01')})-[:BY]->(c))
		CREATE (:Order {note: 'no key', receipt: 5, at: date('2020-01-01')})-[:BY]->(c)`)
	s.run(exitOK, "archive")
	source.Run(`MATCH (a:Order {number: 1})-[r]->(), (b:Order {number: 2}), (:Order {number: 3})-[gone]->(),
			(keyless:Order {note: 'no key'})
		SET a.at = date('2021-01-01'), r.edited = true, keyless.note = 'edited' DELETE gone DETACH DELETE b`)
	edited := source.Fingerprint()
	got := s.restore(exitOK, 0, 0, "--all")
	if got.Nodes != (runs.RestoreCounts{Live: 4, Deleted: 1}) ||
		got.Relationships != (runs.RestoreCounts{Live: 3, Deleted: 2}) {
		t.Errorf("after a copy without a purge: %+v", got)
	}
	requireGraph(t, source, edited)

	// Order 1 has moved to 2021.
	s.purge()
	s.run(exitOK, "restore", "--from", "2020", "--to", "2020", "--yes").says("--include-deleted", "(number 2)")
	s.restore(exitOK, 1, 1, "--from", "2021", "--to", "2021")
	requireGraph(t, source, edited)

	// What the application deletes after a restore stays deleted too.
	source.Run("MATCH (o:Order {number: 4}) DETACH DELETE o")
	s.restore(exitOK, 0, 0, "--all")
	s.restore(exitOK, 2, 3, "--all", "--include-deleted")
	requireCount(t, source, "(:Order)-[:BY]->(:Customer)", 5)
}

func TestRestoreAfterTheSourceHasReturnedToABackup(t *testing.T) {
	s := newSite(t, orderSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`CREATE (c:Customer {name: 'c'}) FOREACH (n IN [1, null, null] |
		CREATE (o:Order {number: n, at: date('2020-01-01')})-[:BY]->(c), (o)-[:BY]->(c))`)
	original := source.Fingerprint()
	// A return to a backup leaves a deletion receipt for entities that are still in the source. Format 1 wrote no
	// marker by which that would show.
	run := decode[runs.Report](s.run(exitOK, "archive", "--json")).Run
	s.forgeReceipt(run)
	got := s.restore(exitOK, 0, 0, "--run", run.String(), "--rewound")
	if got.Nodes.Live != 3 || got.Relationships.Live != 6 {
		t.Errorf("%+v", got)
	}
	requireGraph(t, source, original)
}

func TestRestoreIntoARebuiltStore(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, orderSettings)
	const stayed = "CREATE (:Order {number: 2, at: date('2021-01-01')})-[:BY]->(c:Customer {name: 'c'})"
	var original []string
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run(stayed + " CREATE (:Order {number: 1, at: date('2020-01-01')})-[:BY]->(c)")
		original = source.Fingerprint()
		s.run(exitOK, "archive")
		s.purge("--before", "2021")
	})
	rebuilt := s.useSource(testbed.StartNeo4j(t, nil))
	rebuilt.Run(stayed)
	store := storeID(rebuilt)
	s.run(exitRefused, "restore", "--all", "--yes").says("--new-store " + store)
	got := s.restore(exitOK, 1, 1, "--all", "--new-store", store, "--hold", "0")
	if got.Nodes.Live != 1 || got.Relationships.Live != 1 {
		t.Errorf("%+v", got)
	}
	requireGraph(t, rebuilt, original)
	s.purge()
	s.requireArchived(2, 2)
	s.restore(exitOK, 2, 2, "--all")
	requireGraph(t, rebuilt, original)
}

func TestRestoreIntoAnEmptyDatabase(t *testing.T) {
	s := newSite(t, "archive: {before: 2022, batch_size: 20, rules: [{label: Ping, time: at}]}")
	target := s.useSource(testbed.Neo4j(t))
	target.Run("CREATE CONSTRAINT hosts FOR (h:Host) REQUIRE h.n IS UNIQUE")
	// The pings are equal, and differ only in their relationships.
	target.Run(`UNWIND range(1, 30) AS n
		CREATE (h:Host {n: n})<-[:TO]-(p:Ping {at: date('2020-01-01')}), (p)-[:SEEN_BY {n: n}]->(h), (p)-[:TO]->(h)`)
	original := target.Fingerprint()
	s.run(exitOK, "archive")
	allButTheAccessLog := s.archive.Prefix + "-*,-" + s.archive.Prefix + "-audit*"
	documents := s.archive.Count(allButTheAccessLog)
	into := func(url string) []string { return []string{"restore", "--all", "--yes", "--into", url} }
	s.setEnv("COLDGRAPH_NEO4J_URL", "")
	s.setEnv("COLDGRAPH_INTO_PASSWORD", target.Password)

	for _, other := range []string{"CREATE (:Stranger)", "CREATE (h:Host {n: 1})-[:TO]->(h)"} {
		target.Wipe()
		target.Run(other)
		before := target.Fingerprint()
		s.run(exitUsage, into(target.URL)...).says("holds other data")
		requireGraph(t, target, before)
	}
	target.Wipe()
	s.run(exitUsage, append(into(target.URL), "--label", "Pong")...).says(`did you mean "Ping"`)
	s.run(exitFailed, append(into(target.URL), "--into-database", "absent")...).says("correct --into-database")
	// An address that looks like a setting's key is shown as it was typed. This socket does not exist.
	lookalike := "bolt+unix://" + filepath.Join(t.TempDir(), "neo4j.database.svc")
	s.run(exitFailed, into(lookalike)...).says("cannot reach Neo4j at "+lookalike, "start it, or correct --into")
	s.run(exitOK, append(into(target.URL), "--dry-run")...).says("Nothing has been written")
	requireGraph(t, target, nil)

	for _, commit := range []int64{1, 5, 2} {
		made := commit != 2
		dieAtCommit(t, target, commit, made, func(url string) *process { return s.start(into(url)...) })
	}
	if size := graphSize(target); size <= 60 || size >= 150 {
		t.Errorf("the kills left %d entities, and not a part of the relationships", size)
	}
	s.run(exitOK, into(target.URL)...).says("verified").logOutput()
	requireGraph(t, target, original)
	requireCount(t, target, "(h)<-[:SEEN_BY]-(:Ping)-[:TO]->(h)", 60)
	if target.Int("SHOW CONSTRAINTS YIELD name WHERE name = 'hosts' RETURN count(*)") != 1 {
		t.Error("the constraint is missing")
	}
	s.restore(exitOK, 0, 0, "--all", "--into", target.URL)
	if s.archive.Count(allButTheAccessLog) != documents {
		t.Error("a load wrote to the archive")
	}
}

// forgeReceipt stores a deletion receipt which says that a run deleted all that the archive holds.
func (s *site) forgeReceipt(run format.RunID) {
	s.t.Helper()
	ctx := s.t.Context()
	archive := testarchive.Open(s.t, s.archive.URL, s.archive.Prefix)
	refsOf := func(kind format.Kind) (refs []format.Ref) {
		for _, stored := range testarchive.Documents(s.t, archive, kind) {
			if stored.Kind == kind {
				refs = append(refs, stored.Ref())
			}
		}
		return refs
	}
	receipt := &format.Receipt{
		Run:           run,
		Batch:         1,
		Nodes:         refsOf(format.KindNode),
		Relationships: refsOf(format.KindRelationship),
	}
	must(s.t, archive.AddReceipt(ctx, receipt))
}
