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

// sourceIndexes are of every type, and include some that cannot be created as they are.
var sourceIndexes = []format.IndexDefinition{
	{Name: "range` \\u0060", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"n", "a`b"}},
	{Name: "unique", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"n"}, Unique: true},
	{Name: "broken", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"same"}, Unique: true},
	{Name: "too long", Type: "RANGE", Labels: []string{"Item"}, Properties: []string{"large"}},
	{Name: "relationship", Type: "RANGE", Relationship: true, Labels: []string{"a"}, Properties: []string{"none"}},
	{Name: "text", Type: "TEXT", Labels: []string{"Item"}, Properties: []string{"same"}},
	{
		Name: "full", Type: "FULLTEXT", Labels: []string{"Item", "Other"}, Properties: []string{"same", "title"},
		Options: map[string]any{"fulltext.analyzer": "english", "fulltext.eventually_consistent": false},
	},
	{
		Name: "point", Type: "POINT", Labels: []string{"Item"}, Properties: []string{"where"},
		Options: map[string]any{"spatial.cartesian.min": []any{-1e6, -1e6}, "spatial.cartesian.max": []any{1e6, 1e6}},
	},
	{
		Name: "vector", Type: "VECTOR", Labels: []string{"Item"}, Properties: []string{"embedding"},
		Options: map[string]any{
			"vector.dimensions":          3.0,
			"vector.similarity_function": "COSINE",
			"vector.of_another_version":  1.0,
		},
	},
	{Name: "unknown", Type: "OF ANOTHER VERSION", Labels: []string{"Item"}, Properties: []string{"n"}},
}

// hardGraph has random names and values of every type, in more signatures than there are exact tables.
func hardGraph() graph {
	size := testbed.Scale(700, 5000)
	source := graphs(size, size).Example(1)
	needsLargerReadBuffer := strings.Repeat(`"é`, 1_100_000)
	needsPatch := strings.Repeat(`"é`, 4_400_000)
	for n, large := range []string{needsLargerReadBuffer, needsPatch} {
		source.nodes = append(source.nodes, format.Node{
			Labels: []string{"Item"},
			Properties: format.Properties{
				{Key: "large", Value: large},
				{Key: "n", Value: int64(n)},
				{Key: "same", Value: "running"},
			},
		})
	}
	return source
}

// An importedExport is a standalone export, and a server on what `load.sh import` made of it.
type importedExport struct {
	dir      string
	manifest *Manifest
	server   *testbed.Graph
	db       *neo4jdb.Database
}

func exportAndImport(t *testing.T, source graph, indexes []format.IndexDefinition) importedExport {
	t.Helper()
	testbed.Image(t)
	dir := t.TempDir()
	files, manifest := source.write(t, dir)
	manifest.Indexes = slices.Clone(indexes)
	check(t, manifest.writeStandaloneFiles(files.folder))
	check(t, os.Chmod(dir, 0o755))

	server := testbed.StartLoadedNeo4j(t, dir, "/import/load.sh import")
	login := config.Neo4j{URL: server.URL, User: "neo4j", Password: config.Secret(server.Password)}
	db := must(neo4jdb.Connect(t.Context(), login))
	t.Cleanup(db.Close)
	return importedExport{dir: dir, manifest: manifest, server: server, db: db}
}

func (e importedExport) verify(t *testing.T) error { return e.manifest.Verify(t.Context(), e.db) }

func TestImportedDatabaseIsProven(t *testing.T) {
	testbed.SkipUnlessLong(t)
	imported := exportAndImport(t, hardGraph(), sourceIndexes)
	if imported.verify(t) == nil {
		t.Error("a database without its patch passed")
	}
	warnings, err := imported.manifest.Finish(t.Context(), imported.db, imported.dir)
	check(t, err)
	check(t, imported.verify(t))

	checkIndexes(t, imported.db, warnings)
	const searchByStem = "CALL db.index.fulltext.queryNodes('full', 'runs') YIELD node RETURN count(node)"
	if found := imported.server.Int(searchByStem); found != 2 {
		t.Errorf("the english analyzer finds %d nodes, want 2", found)
	}

	imported.server.Run("MATCH (n:Item {n: 0}) SET n.same = 'Running'")
	checkFails(t, "verifying a changed value", imported.verify(t), "content differs")
	imported.server.Run("MATCH (n:Item {n: 0}) SET n.same = 'running'")

	imported.server.Run("DROP INDEX text")
	checkFails(t, "verifying without an index", imported.verify(t), `"text" is not online`)
}

// checkIndexes checks that each of sourceIndexes was created as it is, or else has the right warning.
func checkIndexes(t *testing.T, db *neo4jdb.Database, warnings []string) {
	t.Helper()
	const leftOut = "is left out"
	wantWarnings := map[string]string{
		"broken":   "is a plain index",
		"too long": leftOut,
		"vector":   "has the default tuning",
		"unknown":  leftOut,
	}
	if !db.Server.AtLeast(5, 0) {
		wantWarnings["point"] = leftOut
		wantWarnings["vector"] = leftOut
	}
	created := must(db.Definitions(t.Context()))
	for _, source := range sourceIndexes {
		warning := warningAbout(source.Name, warnings)
		want := wantWarnings[source.Name]
		if !strings.Contains(warning, want) || (want == "" && warning != "") {
			t.Errorf("index %q: got the warning %q, want %q", source.Name, warning, want)
		}
		position := slices.IndexFunc(created, func(index format.IndexDefinition) bool {
			return index.Name == source.Name && index.SameAs(source)
		})
		exists := position >= 0
		if wantExists := want != leftOut; exists != wantExists {
			t.Errorf("index %q: exists is %v", source.Name, exists)
		}
		if wantUnique := source.Name == "unique"; exists && created[position].Unique != wantUnique {
			t.Errorf("index %q: unique is %v", source.Name, created[position].Unique)
		}
	}
}

// warningAbout returns the first warning about an index, or "".
func warningAbout(index string, warnings []string) string {
	quoted := fmt.Sprintf("%q", index)
	for _, warning := range warnings {
		if strings.Contains(warning, quoted+" is") || strings.Contains(warning, quoted+" has") {
			return warning
		}
	}
	return ""
}

func checkFails(t *testing.T, action string, err error, wantText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), wantText) {
		t.Errorf("%s: got %v, want an error that says %q", action, err, wantText)
	}
}

func TestLoadScriptAloneIsExact(t *testing.T) {
	testbed.SkipUnlessLong(t)
	source := graphs(1000, 1000).Example(2)
	// Byte arrays are the one type that the script cannot always keep.
	isByteArray := func(property format.Property) bool { return format.TypeOf(property.Value) == "BYTES" }
	for i := range source.nodes {
		source.nodes[i].Properties = slices.DeleteFunc(source.nodes[i].Properties, isByteArray)
		source.relationships[i].Properties = slices.DeleteFunc(source.relationships[i].Properties, isByteArray)
	}
	// Two of these violate the constraint "broken".
	duplicate := format.Node{Labels: []string{"Item"}, Properties: format.Properties{{Key: "same", Value: "x"}}}
	source.nodes = append(source.nodes, duplicate, duplicate)
	imported := exportAndImport(t, source, sourceIndexes[:3])

	_, err := imported.server.Shell("/import/load.sh finish")
	checkFails(t, "finishing with a broken constraint", err, "is a plain index now")
	_, err = imported.server.Shell("/import/load.sh finish")
	checkFails(t, "finishing again", err, "nothing was written")
	check(t, imported.verify(t))
}
