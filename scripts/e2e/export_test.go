package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestExport(t *testing.T) {
	s := newSite(t, "archive: {before: 2021, rules: [{label: Order, time: at}]}")
	s.run(exitUsage, "export", "--all", "--out", "out").says("is empty; run `coldgraph archive` first")
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run(`CREATE (:Order {at: date('2020-01-10'), tags: []})-[:NEXT]->(b:Order {at: date('2020-02-10')}),
			(b)-[:BY]->(:Customer {name: 'Ann'})`)
		s.run(exitOK, "archive")
	})

	s.run(exitUsage, "export", "--all").says("--out: the folder is missing")
	s.run(exitUsage, "export", "--from", "03/04/2020", "--to", "2020", "--out", "out").says("--from:", "ambiguous")
	s.run(exitUsage, "export", "--from", "2019", "--to", "2019", "--out", "out").
		says("the archive covers 10 Jan 2020 to 10 Feb 2020")
	s.run(exitUsage, "export", "--all", "--label", "Ordre", "--out", "out").says(`did you mean "Order"?`)
	s.run(exitUsage, "export", "--all", "--out", ".").says("is not empty")
	s.run(exitUsage, "export", "--all", "--out", "coldgraph.yaml").says("is not a folder")

	s.run(exitOK, "export", "--from", "2020-02", "--to", "2021", "--out", "late").
		says("1 node, 1 context node and 1 relationship", "from 1 Jan 2021 on").
		says("Left out: 1 relationship leading out of the range (NEXT 1)").
		says("late/load.sh import")
	manifest := decode[struct {
		Files        []string
		Nodes        int
		ContextNodes int `json:"context_nodes"`
	}](s.run(exitOK, "export", "--from", "2020-01", "--to", "2020-01", "--neighbors", "--out", "early", "--json"))
	var text string
	for _, name := range manifest.Files {
		text += readFile(t, filepath.Join(s.dir, "early", name))
	}
	if manifest.Nodes != 1 || manifest.ContextNodes != 2 ||
		!strings.Contains(text, "\"Order\x1f_OutOfRange\",2020-02-10") || !strings.Contains(text, "{`tags`: []}") {
		t.Errorf("the export is %+v:\n%s", manifest, text)
	}

	// The orders are on disk by the time that the customer is read.
	s.document("context", "Ann").replace("Ann", "Eve")
	s.run(exitFailed, "export", "--all", "--out", "out/deep").says("does not match its digest")
	if _, err := os.Stat(filepath.Join(s.dir, "out")); !os.IsNotExist(err) {
		t.Errorf("a failed export left its folder: %v", err)
	}
}

func TestExportLoadsTheAwkwardGraphWithoutColdgraph(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, `archive: {before: 2021, rules: [{label: "*", time: at}]}`)
	var want []string
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.FillAwkward()
		source.Run("CREATE CONSTRAINT names FOR (n:Value) REQUIRE n.name IS UNIQUE")
		s.run(exitOK, "archive")
		// The one value that Neo4j's own tools cannot write.
		source.Run("MATCH (n:Value {name: 'no bytes'})-[r:HOLDS]->(), (all:Everything) " +
			"REMOVE n.value, r.value, all.`no bytes` SET n.value = [], r.value = [], all.`no bytes` = []")
		want = source.Fingerprint()
	})
	s.run(exitOK, "export", "--all", "--out", "out").says("loads some byte arrays (3) as lists")
	loaded := testbed.StartLoadedNeo4j(t, filepath.Join(s.dir, "out"), "/import/load.sh import")
	if _, err := loaded.Shell("LANG=C /import/load.sh finish"); err != nil {
		t.Fatal(err)
	}
	if got := loaded.Fingerprint(); !slices.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
	if loaded.Int("SHOW CONSTRAINTS YIELD name WHERE name = 'names' RETURN count(*)") != 1 {
		t.Error("the constraint is missing")
	}
}
