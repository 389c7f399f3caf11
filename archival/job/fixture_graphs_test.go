package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
)

// The tests compare graphs as lists of terms, in any order, which are made of the properties name and v:
//
//	a         the node named a
//	a'2       the node named a whose v is 2
//	a-T'2->b  a relationship of the type T from a to b, whose v is 2
//
// An expected graph is its terms with spaces between them.

// wantGraphs checks the source and the whole archive.
func (f *fixture) wantGraphs(source, archive string) {
	f.t.Helper()
	f.wantSource(source)
	f.wantGraph("the archive", f.archived(), archive)
}

func (f *fixture) wantSource(want string) {
	f.t.Helper()
	f.wantGraph("the source", f.live(), want)
}

func (f *fixture) wantGraph(what string, got []string, want string) {
	f.t.Helper()
	equal(f.t, what, slices.Sorted(slices.Values(got)), slices.Sorted(strings.FieldsSeq(want)))
}

// live returns the terms of the source, less its marker.
func (f *fixture) live() []string {
	const cypher = `MATCH (n) WHERE NOT n:_Coldgraph RETURN n.name + coalesce("'" + n.v, '') AS line
		UNION ALL MATCH (a)-[r]->(b)
		RETURN a.name + coalesce("'" + a.v, '') + '-' + type(r) + coalesce("'" + r.v, '') + '->' +
			b.name + coalesce("'" + b.v, '') AS line`
	var terms []string
	for _, row := range f.Run(cypher) {
		terms = append(terms, fmt.Sprint(row["line"]))
	}
	return terms
}

// archived returns the terms that a snapshot of everything, with --neighbors, would show.
func (f *fixture) archived() []string {
	f.t.Helper()
	return f.readArchive(rangeread.Query{All: true, Neighbors: true})
}

// archivedIn returns the terms that a snapshot of one year would show.
func (f *fixture) archivedIn(year string) []string {
	f.t.Helper()
	period, err := when.ParseDate(year, f.job.Zone)
	f.check(err)
	return f.readArchive(rangeread.Query{From: period.Start, To: period.End})
}

func (f *fixture) readArchive(query rangeread.Query) []string {
	f.t.Helper()
	collector := &termCollector{nodeTerms: map[int64]string{}}
	_, err := rangeread.Read(f.t.Context(), f.job.Archive, query, collector, rangeread.Options{})
	f.check(err)
	return collector.terms
}

// A termCollector turns what the range reader emits into terms.
type termCollector struct {
	mutex     sync.Mutex
	nodeTerms map[int64]string // by the range reader's id
	terms     []string
}

func (c *termCollector) Nodes(_ context.Context, nodes []rangeread.Node) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, stored := range nodes {
		node, err := stored.Content.Node()
		if err != nil {
			return err
		}
		term := fmt.Sprint(node.Properties.Get("name")) + versionSuffix(node.Properties.Get("v"))
		c.nodeTerms[stored.ID] = term
		c.terms = append(c.terms, term)
	}
	return nil
}

func (c *termCollector) Relationships(_ context.Context, relationships []rangeread.Relationship) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, stored := range relationships {
		relationship, err := stored.Content.Relationship()
		if err != nil {
			return err
		}
		arrow := "-" + relationship.Type + versionSuffix(relationship.Properties.Get("v")) + "->"
		c.terms = append(c.terms, c.nodeTerms[stored.StartID]+arrow+c.nodeTerms[stored.EndID])
	}
	return nil
}

func versionSuffix(v any) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint("'", v)
}
