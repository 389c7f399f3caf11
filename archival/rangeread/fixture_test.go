package rangeread

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

var timeless time.Time

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// day returns a day of 2020, given as "03-31".
func day(text string) time.Time { return must(time.Parse(time.DateOnly, "2020-"+text)) }

// A fixture writes documents straight into an archive. Every entity has a name, by which tests know it.
type fixture struct {
	t       *testing.T
	bed     *testbed.Archive
	archive archival.Archive
	drafts  []*format.Draft
	shelves map[*format.Draft]format.IndexKey
	lastID  int64
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, bed: testbed.Elasticsearch(t), shelves: map[*format.Draft]format.IndexKey{}}
	f.archive = f.connect(f.bed.URL)
	f.check(f.archive.Prepare(t.Context()))
	return f
}

func (f *fixture) connect(url string) archival.Archive {
	return testarchive.Open(f.t, url, f.bed.Prefix)
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func named(name string) format.Properties { return format.Properties{{Key: "name", Value: name}} }

// node adds a new entity, or the next version of one.
func (f *fixture) node(kind format.Kind, label, name string, at time.Time, earlier ...*format.Draft) *format.Draft {
	shelf := format.IndexKey{Kind: kind}
	if kind == format.KindDueNode {
		shelf.Name = label
	}
	return f.add(must(format.NewNodeDraft(format.SourceID{}, kind, at, format.Node{Labels: []string{label}, Properties: named(name)}, nil)), shelf, earlier)
}

func (f *fixture) link(kind, name string, at time.Time, start, end *format.Draft, earlier ...*format.Draft) *format.Draft {
	d := must(format.NewRelationshipDraft(format.SourceID{}, at, format.Relationship{Type: kind, Properties: named(name)}, start.Source.ID, end.Source.ID))
	d.Attach(format.End{Entity: start.Entity, Time: start.Time}, format.End{Entity: end.Entity, Time: end.Time})
	return f.add(d, format.IndexKey{Kind: format.KindRelationship, Name: kind}, earlier)
}

// add gives even a later version a new Neo4j id, as a restore does.
func (f *fixture) add(d *format.Draft, shelf format.IndexKey, earlier []*format.Draft) *format.Draft {
	f.lastID++
	d.Source = format.SourceID{Store: 1, ID: f.lastID}
	if len(earlier) == 0 {
		d.Begin(nil, 1000)
	} else {
		d.Supersede(earlier[0].Header, earlier[0].Run+1)
	}
	f.drafts, f.shelves[d] = append(f.drafts, d), shelf
	return d
}

// store writes what was added, without a refresh.
func (f *fixture) store() {
	f.t.Helper()
	var writes []*archival.Write
	for _, d := range f.drafts {
		writes = append(writes, &archival.Write{Index: f.index(d), Document: &d.Document})
	}
	f.check(f.archive.Create(f.t.Context(), writes))
	f.drafts = nil
}

func (f *fixture) index(d *format.Draft) string {
	return must(f.archive.EnsureIndex(f.t.Context(), f.shelves[d], nil))
}

// alter replaces text in a stored document, or with an empty old deletes the document.
func (f *fixture) alter(d *format.Draft, old, replacement string) {
	id, source := d.Encode()
	if path := f.index(d) + "/_doc/" + id; old == "" {
		f.bed.Do("DELETE", path, "")
	} else {
		f.bed.Do("PUT", path, strings.Replace(source, old, replacement, 1))
	}
}

// A recorder lists a range as "name" for a selected node, "(name)" for a far end, "<name>" for a node out of range
// and "start-name-end" for a relationship. It fails what breaks the contract of a Sink.
type recorder struct {
	mutex sync.Mutex
	names map[int64]string
	lines []string
}

func (r *recorder) Nodes(_ context.Context, nodes []Node) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, node := range nodes {
		if r.names[node.ID] != "" {
			return fmt.Errorf("the id %d came twice", node.ID)
		}
		r.names[node.ID] = must(node.Content.Node()).Properties.Get("name").(string)
		r.lines = append(r.lines, fmt.Sprintf(map[Role]string{Selected: "%s", Neighbour: "(%s)", OutOfRange: "<%s>"}[node.Role], r.names[node.ID]))
	}
	return nil
}

func (r *recorder) Relationships(_ context.Context, links []Relationship) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, link := range links {
		start, end := r.names[link.StartID], r.names[link.EndID]
		if start == "" || end == "" {
			return fmt.Errorf("the relationship %s came before its ends", link.Entity)
		}
		r.lines = append(r.lines, fmt.Sprintf("%s-%s-%s", start, must(link.Content.Relationship()).Properties.Get("name"), end))
	}
	return nil
}

func read(t *testing.T, archive archival.Archive, request Request) ([]string, Counts, error) {
	t.Helper()
	r := &recorder{names: map[int64]string{}}
	counts, err := Read(t.Context(), archive, must(request.Parse(time.UTC)), r, Options{Workers: 4})
	for id := range counts.Nodes + counts.ContextNodes {
		if r.names[id] == "" {
			t.Errorf("no node has the id %d", id)
		}
	}
	if total := counts.Nodes + counts.ContextNodes + counts.Relationships; err == nil && total != int64(len(r.lines)) {
		t.Errorf("the counts are %+v for %d entities", counts, len(r.lines))
	}
	slices.Sort(r.lines)
	return r.lines, counts, err
}

func (f *fixture) expect(request Request, leftOut int64, want string) {
	f.t.Helper()
	lines, counts, err := read(f.t, f.archive, request)
	if wanted := slices.Sorted(slices.Values(strings.Fields(want))); err != nil || !slices.Equal(lines, wanted) || counts.RelationshipsLeftOut != leftOut {
		f.t.Errorf("%+v: %v\n got %v, %d left out\nwant %v, %d left out", request, err, lines, counts.RelationshipsLeftOut, wanted, leftOut)
	}
}

func month(number string) Request { return Request{From: "2020-" + number, To: "2020-" + number} }
