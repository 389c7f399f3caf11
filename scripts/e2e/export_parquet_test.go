package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
	"github.com/coldgraph/coldgraph/transfer/parquetexport"
)

// parquetShop has 300 orders in 2020, and 20 in 2021. Totals are integers and floats, the latter in quarters so that
// the order of a sum does not matter. Every seventh order is a gift too.
const parquetShop = `
	UNWIND range(0, 9) AS c
	CREATE (customer:Customer {name: 'c' + c, country: ['DE', 'NL', 'SE'][c % 3]})-[:NOTED]->({weight: c})
	CREATE (product:Product {name: 'p' + c})
	WITH c, customer, product UNWIND range(0, 31) AS n
	WITH customer, product, c * 32 + n AS i, CASE WHEN n < 30 THEN n * 12 + c ELSE 400 END AS day
	CREATE (customer)-[:PLACED]->(o:Order {
		placedAt: datetime('2020-01-01T12:00:00.123456789+02:00') + duration({days: day}),
		total: CASE i % 2 WHEN 0 THEN i ELSE i + 0.25 END
	})-[:CONTAINS {quantity: i % 5}]->(product)
	FOREACH (_ IN CASE i % 7 WHEN 0 THEN [1] ELSE [] END | SET o:Gift)`

// parquetRecipeInCypher has the question that each SQL block of the manual asks, in their order.
var parquetRecipeInCypher = []string{
	"MATCH (o:Order) WHERE o.placedAt.year = 2020 RETURN count(o) AS orders, sum(o.total) AS revenue",
	`MATCH (c:Customer)-[:PLACED]->(o:Order) WHERE o.placedAt.year = 2020
		RETURN c.country AS country, o.placedAt.month AS month, toFloat(sum(o.total)) AS revenue
		ORDER BY country, month`,
	"MATCH (n) WHERE coalesce(n.placedAt.year, 2020) = 2020 RETURN count(n) AS nodes",
}

// moreParquetQuestions has Cypher for each statement of SQL.
var moreParquetQuestions = map[string]string{
	"SELECT sum(total) AS total FROM 'nodes/Gift/*.parquet'": `
		MATCH (o:Gift) WHERE o.placedAt.year = 2020 RETURN sum(o.total) AS total`,
	`SELECT p.name, sum(c.quantity * o.total) AS weighted FROM 'nodes/Order/*.parquet' o
		JOIN 'relationships/CONTAINS/*.parquet' c ON c._start_id = o._id
		JOIN 'nodes/Product/*.parquet' p ON p._id = c._end_id GROUP BY ALL ORDER BY ALL`: `
		MATCH (o:Order)-[c:CONTAINS]->(p:Product) WHERE o.placedAt.year = 2020
		RETURN p.name AS name, sum(c.quantity * o.total) AS weighted ORDER BY name`,
	`SELECT sum(weight) AS weight FROM 'nodes/_NoLabel/*.parquet'
		JOIN 'relationships/NOTED/*.parquet' ON _end_id = _id`: `
		MATCH ()-[:NOTED]->(n) RETURN sum(n.weight) AS weight`,
}

// parquetManualBlocks returns the code blocks of a language in the manual's part on Parquet.
func parquetManualBlocks(t *testing.T, language string) []string {
	_, section, _ := strings.Cut(readFile(t, "../../docs/export.md"), "\n## Parquet\n")
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestParquetGivesTheAnswersOfTheSource(t *testing.T) {
	commands, recipe := parquetManualBlocks(t, "sh"), parquetManualBlocks(t, "sql")
	if len(commands) != 1 || len(recipe) != len(parquetRecipeInCypher) {
		t.Fatalf("the manual has the commands %q and the recipe %q", commands, recipe)
	}
	s := newSite(t, "archive: {before: 2021, max_delete_percent: 100, rules: [{label: Order, time: placedAt}]}")
	answers := map[string][]map[string]any{}
	t.Run("purge", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run(parquetShop)
		for i, sql := range recipe {
			answers[sql] = source.Run(parquetRecipeInCypher[i])
		}
		for sql, cypher := range moreParquetQuestions {
			answers[sql] = source.Run(cypher)
		}
		s.purge()
		requireCount(t, source, "(:Order)", 20)
	})

	export := strings.Fields(commands[0])[1:]
	s.run(exitOK, export...).says("300 nodes", "NAME__stored: Gift.placedAt, Gift.total, Order.placedAt, Order.total")
	for sql, want := range answers {
		got := testbed.DuckDB(t, filepath.Join(s.dir, "y2020"), sql)
		if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
			t.Errorf("%s\n%s", sql, diff)
		}
	}

	s.run(exitUsage, export...).says("--out: y2020 is not empty")
	s.run(exitUsage, "export", "--all", "--format", "orc", "--out", "out").says(`--format: there is no format "orc"`)

	s.document("context", `"p3"`).replace("p3", "p4")
	s.run(exitFailed, "export", "--all", "--format", "parquet", "--out", "out").says("does not match its digest")
	if _, err := os.Stat(filepath.Join(s.dir, "out")); !os.IsNotExist(err) {
		t.Errorf("a failed export left its folder: %v", err)
	}
}

func TestParquetMarksNodesOutsideTheRange(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, "archive: {before: 2021, rules: [{label: Order, time: at}]}")
	t.Run("archive", func(t *testing.T) {
		s.useSource(testbed.Neo4j(t)).Run(`CREATE (:Order {at: date('2020-01-10'), total: 1})
			-[:NEXT]->(:Order {at: date('2020-02-10'), total: 10})`)
		s.run(exitOK, "archive")
	})
	s.run(exitOK, "export", "--from", "2020-01", "--to", "2020-01", "--neighbors", "--format=parquet", "--out", "out")
	got := testbed.DuckDB(t, filepath.Join(s.dir, "out"), `SELECT
		(SELECT sum(total) FROM 'nodes/Order/*.parquet') AS shown,
		(SELECT sum(total) FROM 'nodes/Order/*.parquet' WHERE NOT list_contains(_labels, '_OutOfRange')) AS inside,
		(SELECT sum(total) FROM 'nodes/_OutOfRange/*.parquet' JOIN 'relationships/NEXT/*.parquet' ON _end_id = _id)
			AS outside`)
	want := []map[string]any{{"shown": int64(11), "inside": int64(1), "outside": int64(10)}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestParquetHoldsTheAwkwardGraph(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, `archive: {before: 2021, rules: [{label: "*", time: at}]}`)
	want := map[string]int64{} // how many entities of a label or type have a property
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.FillAwkward()
		for _, row := range source.Run(`
			MATCH (n) UNWIND CASE labels(n) WHEN [] THEN [''] ELSE labels(n) END AS label UNWIND keys(n) AS key
			RETURN label, '' AS type, key, count(*) AS count
			UNION ALL MATCH ()-[r]->() UNWIND keys(r) AS key
			RETURN '' AS label, type(r) AS type, key, count(*) AS count`) {
			want[fmt.Sprintf("%q %q %q", row["label"], row["type"], row["key"])] = row["count"].(int64)
		}
		s.run(exitOK, "archive")
	})
	s.run(exitOK, "export", "--all", "--format", "parquet", "--out", "told").
		says("Renamed: ", "Text, because their types are mixed: Mixed.key, Value.value, HOLDS.value")
	exported := s.run(exitOK, "export", "--all", "--format=parquet", "--out=out", "--json")
	manifest := decode[parquetexport.Manifest](exported)
	dir := filepath.Join(s.dir, "out")

	var properties, counts []string
	for _, table := range manifest.Tables {
		for _, column := range table.Columns {
			quoted := strings.ReplaceAll(column.Name, `"`, `""`)
			counts = append(counts, fmt.Sprintf(`SELECT %d AS i, count("%s") AS count FROM '%s/*.parquet'`,
				len(properties), quoted, table.Folder))
			properties = append(properties, fmt.Sprintf("%q %q %q", table.Label, table.Type, column.Property))
		}
	}
	got := map[string]int64{}
	for _, row := range testbed.DuckDB(t, dir, strings.Join(counts, " UNION ALL ")) {
		got[properties[row["i"].(int64)]] = row["count"].(int64)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	requireAwkwardValues(s, dir)
}

// requireAwkwardValues compares the value of each Value node in a Parquet export with that in the archive.
func requireAwkwardValues(s *site, dir string) {
	t := s.t
	want := map[any]any{}
	archive := testarchive.Open(t, s.archive.URL, s.archive.Prefix)
	for _, document := range testarchive.Documents(t, archive, format.KindNode) {
		node, err := document.Content.Node()
		must(t, err)
		if value := node.Properties.Get("value"); value != nil {
			spelling, err := format.AppendValue(nil, value)
			must(t, err)
			want[node.Properties.Get("name")] = string(spelling)
		}
	}
	got := map[any]any{}
	for _, row := range testbed.DuckDB(t, dir, "SELECT name, value, value__stored FROM 'nodes/Value/*.parquet'") {
		spelling := row["value__stored"]
		if spelling == nil {
			quoted, err := format.AppendValue(nil, row["value"])
			must(t, err)
			spelling = string(quoted)
		}
		got[row["name"]] = spelling
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("of %d values:\n%s", len(want), diff)
	}
}
