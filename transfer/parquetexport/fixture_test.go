package parquetexport

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// A graph has nodes as the range reader would pass them.
type graph []rangeread.Node

func (g *graph) add(t testing.TB, properties map[string]any, labels ...string) {
	t.Helper()
	node := format.Node{Labels: slices.Sorted(slices.Values(labels))}
	for key, value := range properties {
		node.Properties = append(node.Properties, format.Property{Key: key, Value: value})
	}
	node.Properties.Sort()
	stored := rangeread.Node{ID: int64(len(*g)), Role: rangeread.Selected}
	var err error
	stored.Content, err = node.Content()
	check(t, err)
	*g = append(*g, stored)
}

// spool is the first pass, in pages that are just large enough for a shared spool.
func (g graph) spool(t testing.TB, folder *exportdir.Folder, partBytes int) *spooler {
	t.Helper()
	spooled := newSpooler(folder)
	spooled.partBytes = partBytes
	for page := range slices.Chunk(g, minSharedRows) {
		check(t, spooled.Nodes(t.Context(), page))
	}
	return spooled
}

// An exported graph can be queried.
type exported struct {
	*Manifest
	t   testing.TB
	dir string
}

func (g graph) export(t testing.TB, partBytes int) exported {
	t.Helper()
	dir := t.TempDir()
	manifest, err := exportdir.Fill(dir, func(folder *exportdir.Folder) (*Manifest, error) {
		return finish(t.Context(), g.spool(t, folder, partBytes), exportdir.Summary{}, Options{Workers: 4})
	})
	check(t, err)
	return exported{Manifest: manifest, t: t, dir: dir}
}

type row = map[string]any

func (e exported) requireRows(sql string, want ...row) {
	e.t.Helper()
	if diff := cmp.Diff(want, testbed.DuckDB(e.t, e.dir, sql)); diff != "" {
		e.t.Errorf("%.200s\n%s", sql, diff)
	}
}

func (e exported) table(label string) Table {
	e.t.Helper()
	i := slices.IndexFunc(e.Tables, func(table Table) bool { return table.Label == label })
	if i < 0 {
		e.t.Fatalf("the manifest has no table for %q", label)
	}
	return e.Tables[i]
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
