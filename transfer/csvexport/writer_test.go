package csvexport

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

func TestFilesAndPatchHoldTheGraph(t *testing.T) {
	// Every run draws the same graphs, unless a seed is given.
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		check(t, seed.Value.Set("1"))
	}
	rapid.Check(t, func(rt *rapid.T) {
		source := graphs(1, 20).Draw(rt, "graph")
		dir := t.TempDir()
		_, manifest := source.write(t, dir)
		if diff := diffWithExport(t, source, dir, manifest); diff != "" {
			rt.Fatal(diff)
		}
	})
}

// graphWithManySignatures has 3,000 nodes and as many relationships. The bits of a node's id say which of twelve keys
// hold a string. In the last thousand the other keys hold an integer, so that no two of those can share a table.
func graphWithManySignatures() graph {
	var source graph
	for id := range int64(3000) {
		var properties format.Properties
		for bit := range 12 {
			key := fmt.Sprintf("k%02d", bit)
			if id&(1<<bit) != 0 {
				properties = append(properties, format.Property{Key: key, Value: "text"})
			} else if id >= 2000 {
				properties = append(properties, format.Property{Key: key, Value: id})
			}
		}
		source.nodes = append(source.nodes, format.Node{Labels: []string{"N"}, Properties: properties})
		source.connect(id, 0, format.Relationship{Type: "R", Properties: properties})
	}
	return source
}

func TestThousandsOfSignaturesMakeAShortCommand(t *testing.T) {
	source := graphWithManySignatures()
	dir := t.TempDir()
	_, manifest := source.write(t, dir)
	if diff := diffWithExport(t, source, dir, manifest); diff != "" {
		t.Error(diff)
	}
	command := strings.Join(manifest.ImportArguments("/import", 5), " ")
	if len(command) > 64<<10 {
		t.Errorf("the command has %d bytes", len(command))
	}
	if manifest.Patched > 2*1000 {
		t.Errorf("the patch has %d entities", manifest.Patched)
	}
}

func TestSlowImportOptionsOnlyWhenNeeded(t *testing.T) {
	slowOptions := regexp.MustCompile("--multiline|--read-buffer")
	for _, test := range []struct{ value, wantOption string }{
		{"plain", ""},
		{"a\nb", "--multiline"},
		{"a\rb", "--multiline"},
		{strings.Repeat("x", 5<<20), "--read-buffer"},
	} {
		source := graph{nodes: []format.Node{{Properties: format.Properties{{Key: "k", Value: test.value}}}}}
		_, manifest := source.write(t, t.TempDir())
		command := strings.Join(manifest.ImportArguments("/import", 5), " ")
		gotOptions := strings.Join(slowOptions.FindAllString(command, -1), "")
		if gotOptions != test.wantOption || manifest.NeedsWrites() {
			t.Errorf("%.10q: %s, with %d patched", test.value, command, manifest.Patched)
		}
	}
}

func BenchmarkWriter(b *testing.B) {
	var source graph
	for i := range int64(2500) {
		source.nodes = append(source.nodes, format.Node{
			Labels: []string{"DATA", "GIT"},
			Properties: format.Properties{
				{Key: "author", Value: fmt.Sprint("user", i%50)},
				{Key: "files", Value: []any{"main.go", "go.mod"}},
				{Key: "inSightsTime", Value: 1.6e9 + float64(i)},
				{Key: "lines", Value: i},
				{Key: "message", Value: `Mend the "login" page, and its tests`},
				{Key: "uuid", Value: fmt.Sprintf("%036d", i)},
			},
		})
		source.connect(i, i/2, format.Relationship{
			Type:       "FROM_GIT_TO_JIRA",
			Properties: format.Properties{{Key: "weight", Value: i}},
		})
	}
	nodes := source.storedNodes()
	relationships := source.storedRelationships()
	var sink rangeread.Sink = newWriter(exportdir.NewFolder(b.TempDir()))

	b.ReportAllocs()
	for b.Loop() {
		check(b, sink.Nodes(b.Context(), nodes))
		check(b, sink.Relationships(b.Context(), relationships))
	}
	entities := b.N * (len(nodes) + len(relationships))
	b.ReportMetric(float64(entities)/b.Elapsed().Seconds(), "entities/s")
}
