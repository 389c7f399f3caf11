package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// A subjectGraph is what a reading of subjects gives, as terms that are made of the property name:
//
//	a       the node named a
//	a!      the same with the label _OutOfRange
//	a-T->b  a relationship of the type T from a to b
type subjectGraph struct {
	rangeread.Counts
	linksRead int64 // how many documents the searches for relationships returned

	mutex sync.Mutex
	names map[int64]string
	terms []string
}

func (g *subjectGraph) Nodes(_ context.Context, nodes []rangeread.Node) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, stored := range nodes {
		node, err := stored.Content.Node()
		if err != nil {
			return err
		}
		term := fmt.Sprint(node.Properties.Get("name"))
		g.names[stored.ID] = term
		if stored.Role == rangeread.OutOfRange {
			term += "!"
		}
		g.terms = append(g.terms, term)
	}
	return nil
}

func (g *subjectGraph) Relationships(_ context.Context, relationships []rangeread.Relationship) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, stored := range relationships {
		relationship, err := stored.Content.Relationship()
		if err != nil {
			return err
		}
		g.terms = append(g.terms, g.names[stored.StartID]+"-"+relationship.Type+"->"+g.names[stored.EndID])
	}
	return nil
}

// A linkCounter counts what the searches for relationships return.
type linkCounter struct {
	archival.Archive
	read atomic.Int64
}

func (c *linkCounter) EachLink(ctx context.Context, search archival.LinkSearch, visit func(archival.Page) error) error {
	return c.Archive.EachLink(ctx, search, func(page archival.Page) error {
		c.read.Add(int64(page.Len()))
		return visit(page)
	})
}

// along asks for all years of one subject.
func along(key string, paths ...string) rangeread.Request {
	return rangeread.Request{Subjects: []string{key}, Along: paths}
}

func inYear(year string, request rangeread.Request) rangeread.Request {
	request.From = year
	request.To = year
	return request
}

func (s *site) resolveSubjects(request rangeread.Request) (archival.Archive, rangeread.Query) {
	s.t.Helper()
	archive := testarchive.Open(s.t, s.archive.URL, s.archive.Prefix)
	query, err := request.Parse(time.UTC)
	must(s.t, err)
	query, err = query.Resolve(s.t.Context(), archive)
	must(s.t, err)
	return archive, query
}

func (s *site) readSubjects(request rangeread.Request) *subjectGraph {
	s.t.Helper()
	archive, query := s.resolveSubjects(request)
	counter := &linkCounter{Archive: archive}
	graph := &subjectGraph{names: map[int64]string{}}
	counts, err := rangeread.Read(s.t.Context(), counter, query, graph, rangeread.Options{})
	must(s.t, err)
	graph.Counts = counts
	graph.linksRead = counter.read.Load()
	return graph
}

// requireSubjects takes the terms with spaces between them, in any order.
func (s *site) requireSubjects(request rangeread.Request, want string) *subjectGraph {
	s.t.Helper()
	got := s.readSubjects(request)
	s.requireTerms(request, got.terms, want)
	return got
}

// requireReach requires the names of the nodes that an erasure would take.
func (s *site) requireReach(request rangeread.Request, want string) {
	s.t.Helper()
	archive, query := s.resolveSubjects(request)
	reached, err := subject.Reach(s.t.Context(), archive, query.Selection)
	must(s.t, err)
	names := make([]string, len(reached))
	for _, document := range testarchive.Documents(s.t, archive, format.KindNode) {
		if i := slices.Index(reached, document.Entity); i >= 0 {
			node, _ := document.Content.Node()
			names[i] = fmt.Sprint(node.Properties.Get("name"))
		}
	}
	s.requireTerms(request, names, want)
}

func (s *site) requireTerms(request rangeread.Request, got []string, want string) {
	s.t.Helper()
	if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(want)), slices.Sorted(slices.Values(got))); diff != "" {
		s.t.Errorf("%+v (-want +got):\n%s", request, diff)
	}
}

// exportSubject runs the command, and requires the exit code.
func (s *site) exportSubject(code int, key string, more ...string) *process {
	s.t.Helper()
	return s.run(code, append([]string{"export", "--out", s.t.TempDir(), "--subject", key}, more...)...)
}
