package rangeread

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// timeless is the time of an entity that has none.
var timeless time.Time

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// day returns a day of 2020, given as "03-31".
func day(text string) time.Time { return must(time.Parse(time.DateOnly, "2020-"+text)) }

// month asks for a month of 2020, given as "03".
func month(number string) Request { return Request{From: "2020-" + number, To: "2020-" + number} }

func (r Request) withLabels(labels ...string) Request {
	r.Labels = labels
	return r
}

func (r Request) withTypes(types ...string) Request {
	r.Types = types
	return r
}

func (r Request) withNeighbors() Request {
	r.Neighbors = true
	return r
}

// A fixture writes documents straight into an archive. Every version has a name, by which tests know it.
//
// The methods that add an entity take an optional last argument: the version that the new one supersedes.
type fixture struct {
	t          *testing.T
	bed        *testbed.Archive
	archive    archival.Archive
	unstored   []*format.Draft
	indexKeys  map[*format.Draft]format.IndexKey
	superseded map[format.Kind][]archival.EndedVersion
	lastID     int64
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	bed := testbed.Elasticsearch(t)
	f := &fixture{
		t:          t,
		bed:        bed,
		archive:    testarchive.Open(t, bed.URL, bed.Prefix),
		indexKeys:  map[*format.Draft]format.IndexKey{},
		superseded: map[format.Kind][]archival.EndedVersion{},
	}
	f.check(f.archive.Prepare(t.Context()))
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func named(name string) format.Properties { return format.Properties{{Key: "name", Value: name}} }

func (f *fixture) dueNode(label, name string, at time.Time, earlier ...*format.Draft) *format.Draft {
	node := format.Node{Labels: []string{label}, Properties: named(name)}
	draft := must(format.NewNodeDraft(format.SourceID{}, format.KindNode, at, node, nil))
	return f.add(draft, format.IndexKey{Kind: format.KindNode, Name: label}, earlier)
}

func (f *fixture) contextNode(label, name string, at time.Time, earlier ...*format.Draft) *format.Draft {
	node := format.Node{Labels: []string{label}, Properties: named(name)}
	draft := must(format.NewNodeDraft(format.SourceID{}, format.KindContextNode, at, node, nil))
	return f.add(draft, format.IndexKey{Kind: format.KindContextNode}, earlier)
}

func (f *fixture) relationship(
	typeName, name string, at time.Time, start, end *format.Draft, earlier ...*format.Draft,
) *format.Draft {
	relationship := format.Relationship{Type: typeName, Properties: named(name)}
	draft := must(format.NewRelationshipDraft(format.SourceID{}, at, relationship, start.Source.ID, end.Source.ID))
	draft.Attach(format.End{Entity: start.Entity, Time: start.Time}, format.End{Entity: end.Entity, Time: end.Time})
	return f.add(draft, format.IndexKey{Kind: format.KindRelationship, Name: typeName}, earlier)
}

// add gives even a later version a new Neo4j id, as a restore does.
func (f *fixture) add(draft *format.Draft, key format.IndexKey, earlier []*format.Draft) *format.Draft {
	const firstRun = 1000
	f.lastID++
	draft.Source = format.SourceID{Store: 1, ID: f.lastID}
	if len(earlier) == 0 {
		draft.Begin(firstRun, 0)
	} else {
		draft.Supersede(earlier[0].Header, earlier[0].Run+1)
		f.superseded[draft.Kind] = append(f.superseded[draft.Kind], holders.Superseded(earlier[0].Header, draft.Run))
	}
	f.unstored = append(f.unstored, draft)
	f.indexKeys[draft] = key
	return draft
}

// store writes what was added, and ends what that supersedes. It leaves the last of its writes without a refresh.
func (f *fixture) store() {
	f.t.Helper()
	var writes []*archival.Write
	for _, draft := range f.unstored {
		writes = append(writes, &archival.Write{Index: f.indexOf(draft), Document: &draft.Document})
	}
	f.check(f.archive.Create(f.t.Context(), writes))
	f.unstored = nil
	if len(f.superseded) == 0 {
		return
	}

	f.check(f.archive.Refresh(f.t.Context()))
	for kind, versions := range f.superseded {
		f.check(f.archive.End(f.t.Context(), kind, versions))
	}
	clear(f.superseded)
}

func (f *fixture) indexOf(draft *format.Draft) string {
	return must(f.archive.EnsureIndex(f.t.Context(), f.indexKeys[draft], nil))
}

// corrupt replaces text in a stored document.
func (f *fixture) corrupt(draft *format.Draft, old, replacement string) {
	id, source := draft.Encode()
	f.bed.Do(http.MethodPut, f.indexOf(draft)+"/_doc/"+id, strings.Replace(source, old, replacement, 1))
}

func (f *fixture) deleteDocument(draft *format.Draft) {
	id, _ := draft.Encode()
	f.bed.Do(http.MethodDelete, f.indexOf(draft)+"/_doc/"+id, "")
}

// expect reads a range. It must leave out so many relationships, and hold exactly the entities in want, which are
// written as a recorder does, with spaces between them.
func (f *fixture) expect(request Request, leftOut int64, want ...string) {
	f.t.Helper()
	wanted := strings.Fields(strings.Join(want, " "))
	slices.Sort(wanted)
	entities, counts, err := readRange(f.t, f.archive, request)
	if err != nil || !slices.Equal(entities, wanted) || counts.RelationshipsLeftOut != leftOut {
		f.t.Errorf("%+v: %v\n got %v, %d left out\nwant %v, %d left out",
			request, err, entities, counts.RelationshipsLeftOut, wanted, leftOut)
	}
}

// readRange returns what a recorder lists, sorted. It checks that the ids have no gaps and that the counts are right.
func readRange(t *testing.T, archive archival.Archive, request Request) ([]string, Counts, error) {
	t.Helper()
	sink := &recorder{names: map[int64]string{}}
	counts, err := Read(t.Context(), archive, must(request.Parse(time.UTC)), sink, Options{Workers: 4})
	nodes := counts.Nodes + counts.ContextNodes
	for id := range nodes {
		if sink.names[id] == "" {
			t.Errorf("no node has the id %d", id)
		}
	}
	if err == nil && nodes+counts.Relationships != int64(len(sink.entities)) {
		t.Errorf("the counts are %+v for %d entities", counts, len(sink.entities))
	}
	slices.Sort(sink.entities)
	return sink.entities, counts, err
}

// A recorder lists a range as "name" for a Selected node, "(name)" for a Neighbour, "<name>" for a node that is
// OutOfRange, and "start-name-end" for a relationship. It fails what breaks the contract of a Sink.
type recorder struct {
	mutex    sync.Mutex
	names    map[int64]string // of the nodes, by id
	entities []string
}

var roleFormats = map[Role]string{Selected: "%s", Neighbour: "(%s)", OutOfRange: "<%s>"}

func (r *recorder) Nodes(_ context.Context, nodes []Node) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, node := range nodes {
		if r.names[node.ID] != "" {
			return fmt.Errorf("the id %d came twice", node.ID)
		}
		name := must(node.Content.Node()).Properties.Get("name").(string)
		r.names[node.ID] = name
		r.entities = append(r.entities, fmt.Sprintf(roleFormats[node.Role], name))
	}
	return nil
}

func (r *recorder) Relationships(_ context.Context, relationships []Relationship) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, relationship := range relationships {
		start := r.names[relationship.StartID]
		end := r.names[relationship.EndID]
		if start == "" || end == "" {
			return fmt.Errorf("the relationship %s came before its ends", relationship.Entity)
		}
		name := must(relationship.Content.Relationship()).Properties.Get("name")
		r.entities = append(r.entities, fmt.Sprintf("%s-%s-%s", start, name, end))
	}
	return nil
}
