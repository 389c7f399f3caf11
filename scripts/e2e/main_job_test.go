package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const mainJobSettings = `archive:
  before: 2022
  max_delete_percent: 100
  rules:
    - {label: Order, time: at, unless: {status: DISPUTED}, take_along: ["-HAS_LINE->"]}
    - {label: Ticket, with_properties: [tool], time: opened}
    - {type: PAID, with_properties: [cents], time: at}
`

// fillMainJob adds 4 customers and, for each month of 2020 to 2023, an order with two lines, a ticket and a payment.
// In each year one order is disputed, and one ticket has no tool.
func fillMainJob(g *testbed.Graph) {
	g.Run(`UNWIND range(0, 3) AS k CREATE (c:Customer {name: 'customer ' + k}) WITH collect(c) AS customers
		UNWIND range(0, 47) AS i
		WITH i, customers[i % 4] AS c, customers[(i + 1) % 4] AS payee,
			datetime('2020-01-15T12:00[Europe/Amsterdam]') + duration({months: i}) AS at
		CREATE (c)<-[:BY]-(o:Order {number: i, at: at, status: CASE i % 12 WHEN 5 THEN 'DISPUTED' ELSE 'DONE' END,
				note: 'two "boxes",\nfragile ✓', tags: [], wait: duration({days: i, seconds: 1}),
				place: point({longitude: 4.9, latitude: i}), taste: [1.0, 0.5, toFloat(i)]}),
			(o)-[:HAS_LINE]->(:Line {of: i, price: 1.0}), (o)-[:HAS_LINE]->(:Line {of: i, price: 2.5}),
			(c)<-[:RAISED_BY {on: date(at)}]-(:Ticket {opened: toString(localdatetime(at)),
				tool: CASE WHEN i % 12 <> 7 THEN 'desk ' + i END}),
			(c)-[:PAID {at: at.epochMillis, cents: 100 + i}]->(payee)`)
	schema := []string{
		"CONSTRAINT order_number FOR (o:Order) REQUIRE o.number IS UNIQUE",
		"CONSTRAINT customer_name FOR (c:Customer) REQUIRE c.name IS UNIQUE",
		"INDEX order_at FOR (o:Order) ON (o.at)",
		"INDEX paid_at FOR ()-[p:PAID]-() ON (p.at)",
		"TEXT INDEX ticket_tool FOR (t:Ticket) ON (t.tool)",
		"FULLTEXT INDEX order_note FOR (o:Order) ON EACH [o.note] " +
			"OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
	}
	if !isNeo4j4(g) {
		schema = append(schema, "POINT INDEX order_place FOR (o:Order) ON (o.place)",
			"VECTOR INDEX order_taste FOR (o:Order) ON (o.taste) "+
				"OPTIONS {indexConfig: {`vector.dimensions`: 3, `vector.similarity_function`: 'euclidean'}}")
	}
	for _, statement := range schema {
		g.Run("CREATE " + statement)
	}
	g.Run("CALL db.awaitIndexes(120)")
}

func majorVersion(g *testbed.Graph) int64 {
	return g.Int("CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' " +
		"RETURN toInteger(split(versions[0], '.')[0])")
}

func isNeo4j4(g *testbed.Graph) bool { return majorVersion(g) == 4 }

// requireShippedLanguage requires that a Neo4j 2026 reads statements as Cypher 25, as the official image does, and that
// an older one does not.
func requireShippedLanguage(t *testing.T, g *testbed.Graph) {
	t.Helper()
	_, err := g.Try("LET one = 1 RETURN one") // Cypher 5 has no LET.
	if major := majorVersion(g); (err == nil) != (major >= 2026) {
		t.Errorf("Neo4j %d at %s has the wrong default language; a statement in Cypher 25 gives %v", major, g.URL, err)
	}
}

// schemaOf lists a graph's indexes and constraints as they should be in a snapshot on 4.4, or on a later version.
func schemaOf(g *testbed.Graph, on4 bool) []map[string]any {
	indexes := g.Run(`SHOW INDEXES YIELD * WHERE type <> 'LOOKUP'
		RETURN name, type, state, entityType, labelsOrTypes, properties,
			[key IN $options | options.indexConfig[key]] AS config ORDER BY name`,
		map[string]any{"options": []string{"fulltext.analyzer", "vector.dimensions", "vector.similarity_function"}})
	ordinaryType := "RANGE"
	if on4 {
		ordinaryType = "BTREE"
		indexes = slices.DeleteFunc(indexes, func(index map[string]any) bool {
			return index["type"] == "POINT" || index["type"] == "VECTOR"
		})
	}
	for _, index := range indexes {
		if index["type"] == "BTREE" || index["type"] == "RANGE" {
			index["type"] = ordinaryType
		}
	}
	constraints := g.Run("SHOW CONSTRAINTS YIELD name, labelsOrTypes, properties " +
		"RETURN name, labelsOrTypes, properties ORDER BY name")
	return append(indexes, constraints...)
}

// TestMainJob is what `scripts/test matrix` runs on each version of each server.
func TestMainJob(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Run("own ids", func(t *testing.T) { runMainJob(t, testbed.Neo4j(t)) })
	t.Run("block ids", func(t *testing.T) { runMainJob(t, testbed.Neo4j(t).WithBlockIDs()) })
}

func runMainJob(t *testing.T, source *testbed.Graph) {
	t.Helper()
	const (
		nodes         = 22 + 44 + 22      // orders, their lines, and tickets
		relationships = 22 + 44 + 22 + 24 // one for each of those nodes, and payments
	)
	fillMainJob(source)
	original := source.Fingerprint()
	s := newSite(t, mainJobSettings)
	s.useSource(source)
	s.enableSnapshots(1)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES", "true")
	healthy := []string{
		"Neo4j/version ok", "Neo4j/transactions ok",
		"Elasticsearch/version ok", "Elasticsearch/aliases ok",
		"Docker/image ok",
	}

	s.run(exitOK, "init", "--config", "proposed.yaml").says("Order", "Ticket", "PAID")
	s.expectEveryCheck(healthy...)
	plan := decode[runs.Report](s.run(exitOK, "plan", "--json"))
	purge := s.purge()
	got := []int64{
		plan.Nodes.Due, plan.Relationships.Due,
		purge.Nodes.Written, purge.Relationships.Written,
		purge.Nodes.Deleted, purge.Relationships.Deleted,
	}
	if !slices.Equal(got, slices.Repeat([]int64{nodes, relationships}, 3)) {
		t.Fatalf("planned, written and deleted: %v, want %d and %d each time", got, nodes, relationships)
	}
	left := source.Fingerprint()
	if len(left) != len(original)-nodes-relationships {
		t.Fatalf("%d of %d entities are left", len(left), len(original))
	}
	requireCount(t, source, "(:Order {status: 'DISPUTED'})-[:HAS_LINE]->()", 8)

	s.verify(exitOK)
	s.run(exitOK, "verify", "--sample", "50%")
	s.expectEveryCheck(healthy...)
	order := s.find(1, "Order", "number=3")
	if order.Scanned || order.Nodes[0].DeletedBy != purge.Run.String() || order.Nodes[0].RelationshipCount != 3 {
		t.Errorf("find: %+v", order)
	}
	status := decode[rangeread.Coverage](s.run(exitOK, "status", "--json"))
	if status.Nodes != nodes || status.Relationships != relationships || status.ContextNodes != 8 ||
		len(status.Labels["Ticket"].Months) != 22 || status.Labels["Line"].Months["2021-12"] != 2 ||
		s.archive.Count("ticket") != 22 {
		t.Errorf("status: %+v", status)
	}

	shown := s.snapshot(snapshot.Active, "create", "old", "--from", "2020", "--to", "2021")
	served := testbed.Connect(t, shown.BoltURL, shown.Password)
	requireGraph(t, served, slices.DeleteFunc(slices.Clone(original), func(line string) bool {
		return slices.Contains(left, line) && !isMainJobContext(line, original)
	}))
	on4 := isNeo4j4(served)
	if diff := cmp.Diff(schemaOf(source, on4), schemaOf(served, on4)); diff != "" {
		t.Errorf("%s\nwarnings: %q", diff, shown.Warnings)
	}
	hits := served.Int("CALL db.index.fulltext.queryNodes('order_note', 'box') YIELD node RETURN count(node)")
	if hits != 22 {
		t.Errorf("the full-text index finds %d orders", hits)
	}
	requireStaysReadOnly(t, served)
	requireShippedLanguage(t, source)
	requireShippedLanguage(t, served)
	t.Logf("the snapshot's warnings: %q", shown.Warnings)
	s.snapshot(snapshot.Terminated, "terminate", "old")
	s.requireSnapshots(0)

	s.restore(exitOK, nodes, relationships, "--all", "--hold", "0")
	requireGraph(t, source, original)
	s.purgeUnchanged(nodes, relationships)
	s.requireArchived(nodes, relationships)
}

// isMainJobContext is true for a line of the fingerprint that is a customer, a ticket without a tool, which has no
// time by the rules, or the relationship of such a ticket.
func isMainJobContext(line string, graph []string) bool {
	node := line[:strings.Index(line, ")")+1]
	lacksTool := func(other string) bool {
		return strings.HasPrefix(other, node+" ") && !strings.Contains(other, `"tool"`)
	}
	if strings.HasPrefix(node, `(["Ticket"]`) {
		return slices.ContainsFunc(graph, lacksTool)
	}
	return strings.HasPrefix(node, `(["Customer"]`) && strings.HasPrefix(line, node+" ")
}

// The cutoffs make less due than the default max_delete_percent.
func TestFromInitToRestoreWithNoEditButTheCutoff(t *testing.T) {
	testbed.SkipUnlessLong(t)
	filled := func(fill func(*testbed.Graph)) func(testing.TB) *testbed.Graph {
		return func(t testing.TB) *testbed.Graph {
			g := testbed.Neo4j(t)
			fill(g)
			return g
		}
	}
	for _, c := range []struct {
		name, cutoff         string
		graph                func(testing.TB) *testbed.Graph
		nodes, relationships int64 // what is due
		context              int64 // the relationships between context nodes
	}{
		// Of the 152 orders of 1996, 30 were required or shipped in 1997.
		{name: "Northwind", cutoff: "1997", graph: testbed.Northwind, nodes: 122, relationships: 448, context: 2 * 77},
		{name: "readings", cutoff: "2020-10", graph: filled(fillReadings), nodes: 91, relationships: 91, context: 6},
		{name: "payments", cutoff: "2020-10", graph: filled(fillPayments), nodes: 0, relationships: 91},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, "")
			source := s.useSource(c.graph(t))
			s.enableSnapshots(1)
			original := source.Fingerprint()
			file := filepath.Join(s.dir, config.DefaultFile)
			must(t, os.Remove(file))
			s.run(exitOK, "init")
			cutoffLine := regexp.MustCompile(`(?m)^  before:.*$`)
			s.configure(cutoffLine.ReplaceAllString(readFile(t, file), "  before: "+c.cutoff))

			s.expectEveryCheck("Settings/cutoff ok", "Rules/rule1 ok")
			if plan := s.run(exitOK, "plan"); strings.Contains(plan.stdout.String(), "REFUSES") {
				t.Fatal(&plan.stdout)
			}
			if purge := s.purge(); purge.Nodes.Deleted != c.nodes || purge.Relationships.Deleted != c.relationships {
				t.Fatalf("deleted %+v and %+v", purge.Nodes, purge.Relationships)
			}
			s.verify(exitOK)

			left := source.Fingerprint()
			shown := s.snapshot(snapshot.Active, "create", "all", "--all")
			served := testbed.Connect(t, shown.BoltURL, shown.Password).Fingerprint()
			both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(left, served))))
			diff := cmp.Diff(slices.Compact(slices.Clone(original)), both)
			if diff != "" || shown.Nodes != c.nodes || shown.Relationships != c.relationships+c.context {
				t.Errorf("the source and the snapshot together are not the original: %+v\n%.3000s", shown, diff)
			}

			s.restore(exitOK, c.nodes, c.relationships, "--all")
			requireGraph(t, source, original)
		})
	}
}
