package csvexport

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

var sourceIndexes = []format.IndexDefinition{
	{Name: "range` \\u0060", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"n", "a`b"}},
	{Name: "unique", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"n"}, Unique: true},
	{Name: "broken", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"same"}, Unique: true},
	{Name: "too long", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"large"}},
	{Name: "link", Type: "RANGE", Relationship: true, Labels: []string{"a"}, Properties: []string{"none"}},
	{Name: "text", Type: "TEXT", Labels: []string{"Item"}, Properties: []string{"same"}},
	{Name: "full", Type: "FULLTEXT", Labels: []string{"Item", "Other"}, Properties: []string{"same", "title"}, Options: map[string]any{"fulltext.analyzer": "english", "fulltext.eventually_consistent": false}},
	{Name: "point", Type: "POINT", Labels: []string{"Item"}, Properties: []string{"where"}, Options: map[string]any{"spatial.cartesian.min": []any{-1e6, -1e6}, "spatial.cartesian.max": []any{1e6, 1e6}}},
	{Name: "vector", Type: "VECTOR", Labels: []string{"Item"}, Properties: []string{"embedding"}, Options: map[string]any{"vector.dimensions": 3.0, "vector.similarity_function": "COSINE", "vector.of_another_version": 1.0}},
	{Name: "unknown", Type: "OF ANOTHER VERSION", Labels: []string{"Item"}, Properties: []string{"n"}},
}

// hardGraph has random names and values of every type, in more signatures than there are exact tables.
func hardGraph() graph {
	size := testbed.Scale(700, 5000)
	g := graphs(size, size).Example(1)
	for n := range int64(2) {
		large := strings.Repeat(`"é`, int(1+n*3)*1_100_000) // one needs a bigger read buffer, and one the patch
		g.nodes = append(g.nodes, format.Node{Labels: []string{"Item"}, Properties: format.Properties{{Key: "large", Value: large}, {Key: "n", Value: n}, {Key: "same", Value: "running"}}})
	}
	return g
}

// imported writes a standalone export of the graph, and starts a server on what its script imports.
func imported(t *testing.T, g graph, indexes []format.IndexDefinition) (*Manifest, string, *testbed.Graph, *neo4jdb.Database) {
	t.Helper()
	testbed.Image(t)
	dir := t.TempDir()
	w, manifest := g.write(t, dir)
	manifest.Indexes = slices.Clone(indexes)
	if err := manifest.writeLoader(w.folder); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	server := testbed.StartLoadedNeo4j(t, dir, "/import/load.sh import")
	db := must(neo4jdb.Connect(t.Context(), config.Neo4j{URL: server.URL, User: "neo4j", Password: config.Secret(server.Password)}))
	t.Cleanup(db.Close)
	return manifest, dir, server, db
}

func TestImportedDatabaseIsProven(t *testing.T) {
	testbed.SkipUnlessLong(t)
	manifest, dir, server, db := imported(t, hardGraph(), sourceIndexes)
	if err := manifest.Verify(t.Context(), db); err == nil {
		t.Error("a database without its patch passed")
	}
	warnings, err := manifest.Finish(t.Context(), db, dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := manifest.Verify(t.Context(), db); err != nil {
		t.Fatal(err)
	}

	want := map[string]string{"range` \\u0060": "", "unique": "", "link": "", "text": "", "full": "", "point": "",
		"broken": "is a plain index", "too long": "is left out", "vector": "has the default tuning", "unknown": "is left out"}
	if !db.Server.AtLeast(5, 0) {
		want["point"], want["vector"] = "is left out", "is left out"
	}
	made := must(db.Definitions(t.Context()))
	for _, source := range sourceIndexes {
		var warning string
		if i := slices.IndexFunc(warnings, func(w string) bool {
			return strings.Contains(w, fmt.Sprintf("%q is", source.Name)) || strings.Contains(w, fmt.Sprintf("%q has", source.Name))
		}); i >= 0 {
			warning = warnings[i]
		}
		i := slices.IndexFunc(made, func(d format.IndexDefinition) bool { return d.Name == source.Name && d.SameAs(source) })
		if phrase := want[source.Name]; !strings.Contains(warning, phrase) || (phrase == "") != (warning == "") || (i < 0) != (phrase == "is left out") {
			t.Errorf("index %q: made %v, with the warning %q; want %q", source.Name, i >= 0, warning, phrase)
		} else if i >= 0 && made[i].Unique != (source.Name == "unique") {
			t.Errorf("index %q: unique is %v", source.Name, made[i].Unique)
		}
	}
	if found := server.Int("CALL db.index.fulltext.queryNodes('full', 'runs') YIELD node RETURN count(node)"); found != 2 {
		t.Errorf("the english analyzer finds %d nodes, want 2", found)
	}

	for _, change := range []struct{ make, undo, message string }{
		{"MATCH (n:Item {n: 0}) SET n.same = 'Running'", "MATCH (n:Item {n: 0}) SET n.same = 'running'", "content differs"},
		{"DROP INDEX text", "", `"text" is not online`},
	} {
		server.Run(change.make)
		if err := manifest.Verify(t.Context(), db); err == nil || !strings.Contains(err.Error(), change.message) {
			t.Errorf("after %s: %v", change.make, err)
		}
		if change.undo != "" {
			server.Run(change.undo)
		}
	}
}

func TestLoadScriptAloneIsExact(t *testing.T) {
	testbed.SkipUnlessLong(t)
	g := graphs(1000, 1000).Example(2)
	withoutBytes := func(properties format.Properties) format.Properties {
		return slices.DeleteFunc(properties, func(p format.Property) bool { return format.TypeOf(p.Value) == "BYTES" })
	}
	for i := range g.nodes {
		g.nodes[i].Properties, g.links[i].Properties = withoutBytes(g.nodes[i].Properties), withoutBytes(g.links[i].Properties)
	}
	twin := format.Node{Labels: []string{"Item"}, Properties: format.Properties{{Key: "same", Value: "x"}}}
	g.nodes = append(g.nodes, twin, twin)
	manifest, _, server, db := imported(t, g, sourceIndexes[:3])
	if _, err := server.Shell("/import/load.sh finish"); err == nil || !strings.Contains(err.Error(), "is a plain index now") {
		t.Errorf("the broken constraint gave: %v", err)
	}
	if _, err := server.Shell("/import/load.sh finish"); err == nil || !strings.Contains(err.Error(), "nothing was written") {
		t.Errorf("a second finish gave: %v", err)
	}
	if err := manifest.Verify(t.Context(), db); err != nil {
		t.Error(err)
	}
}
