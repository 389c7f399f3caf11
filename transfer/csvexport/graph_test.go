package csvexport

import (
	"slices"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// A graph is what a test exports. A node's id is its index in nodes.
type graph struct {
	nodes         []format.Node
	relationships []graphRelationship
}

type graphRelationship struct {
	start, end int64
	format.Relationship
}

func (g *graph) connect(start, end int64, relationship format.Relationship) {
	g.relationships = append(g.relationships, graphRelationship{start: start, end: end, Relationship: relationship})
}

// storedNodes returns the nodes as the range reader would pass them.
func (g *graph) storedNodes() []rangeread.Node {
	var all []rangeread.Node
	for id, node := range g.nodes {
		stored := rangeread.Node{ID: int64(id), Role: rangeread.Selected}
		stored.Content = must(node.Content())
		stored.Digest = stored.Content.Digest()
		all = append(all, stored)
	}
	return all
}

// storedRelationships returns the relationships as the range reader would pass them.
func (g *graph) storedRelationships() []rangeread.Relationship {
	var all []rangeread.Relationship
	for _, relationship := range g.relationships {
		stored := rangeread.Relationship{StartID: relationship.start, EndID: relationship.end}
		stored.Content = must(relationship.Content())
		all = append(all, stored)
	}
	return all
}

// write exports the graph into dir, in several pages if it is large.
func (g *graph) write(t *testing.T, dir string) (*writer, *Manifest) {
	t.Helper()
	const pageSize = 100
	files := newWriter(exportdir.NewFolder(dir))
	for nodes := range slices.Chunk(g.storedNodes(), pageSize) {
		check(t, files.Nodes(t.Context(), nodes))
	}
	for relationships := range slices.Chunk(g.storedRelationships(), pageSize) {
		check(t, files.Relationships(t.Context(), relationships))
	}
	return files, must(files.close())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
