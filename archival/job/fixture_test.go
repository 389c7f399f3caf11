package job

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// In the tests' Cypher, OLD and OLDER are before the cutoff, and NEW is after it.
var dates = strings.NewReplacer(
	"OLDER", "date('2020-06-01')",
	"OLD", "date('2021-06-01')",
	"NEW", "date('2024-06-01')",
)

// These are the settings of most tests. Under takeAlongRule, what an event HAS is its dependent.
const (
	eventRule     = "rules: [{label: Event, time: at}]"
	takeAlongRule = `rules: [{label: Event, time: at, take_along: ["-HAS->"]}]`
)

// A fixture is an empty source and an empty archive, with a job between them. Its methods fail the test on any error.
type fixture struct {
	*testbed.Graph // the source

	t      *testing.T
	job    Job
	server *testbed.Archive
}

// newFixture takes the archive section of the settings, without its braces.
func newFixture(t *testing.T, settings string) *fixture {
	t.Helper()
	return newFixtureOn(t, testbed.Neo4j(t), settings)
}

func newFixtureOn(t *testing.T, source *testbed.Graph, settings string) *fixture {
	t.Helper()
	f := &fixture{Graph: source, t: t, server: testbed.Elasticsearch(t)}
	f.job.Meter = &progress.Meter{}
	f.configure(settings)
	f.connect(f.URL, f.server.URL)
	return f
}

// configure replaces the job's settings. The cutoff is 2023, and the percentage guard is off unless they name it.
func (f *fixture) configure(settings string) {
	f.t.Helper()
	loaded, err := config.Parse([]byte("archive: {before: 2023, "+settings+"}"), nil)
	f.check(err)
	if !strings.Contains(settings, "max_delete_percent") {
		loaded.Archive.MaxDeletePercent = 100
	}
	f.job.Settings = loaded.Archive
	f.job.Zone = loaded.Zone()
}

func (f *fixture) connect(sourceURL, archiveURL string) {
	f.t.Helper()
	login := config.Neo4j{URL: sourceURL, User: "neo4j", Password: config.Secret(f.Password)}
	source, err := neo4jdb.Connect(f.t.Context(), login)
	f.check(err)
	f.t.Cleanup(source.Close)
	f.job.Source = source
	f.job.Archive = testarchive.Open(f.t, archiveURL, f.server.Prefix)
}

// do runs statements on the source, with dates in place of OLDER, OLD and NEW.
func (f *fixture) do(statements ...string) {
	f.t.Helper()
	for _, cypher := range statements {
		f.Run(dates.Replace(cypher))
	}
}

// fillChain creates events named e1, e2 and so on, each related to the one before it and to the node h. The first two
// thirds are due, and the last of those is kept by its newer neighbour. It returns what a purge must count.
func (f *fixture) fillChain(events int) (nodes, relationships runs.Counts) {
	due := int64(events * 2 / 3)
	f.do(fmt.Sprintf(`CREATE (h:Hub {name: 'h', uuid: 0}) WITH h UNWIND range(1, %d) AS i
		CREATE (e:Event {name: 'e' + i, uuid: i, at: CASE WHEN i <= %d THEN OLD ELSE NEW END})-[:ON]->(h)
		WITH collect(e) AS chain UNWIND range(1, size(chain) - 1) AS i
		WITH chain[i] AS e, chain[i - 1] AS before CREATE (e)-[:AFTER]->(before)`, events, due))
	nodes = runs.Counts{Due: due, Written: due, Seen: due, Deleted: due - 1, Kept: 1}
	relationships = runs.Counts{Due: 2 * due, Written: 2 * due, Seen: 2 * due, Deleted: 2*due - 2, Kept: 2}
	return nodes, relationships
}

// nodeID returns Neo4j's id of the node with this name.
func (f *fixture) nodeID(name string) int64 {
	return f.Int("MATCH (n {name: $name}) RETURN id(n)", map[string]any{"name": name})
}

func (f *fixture) hiddenNodes() int64 { return f.Int("MATCH (n:_ColdgraphPurged) RETURN count(n)") }

func (f *fixture) liveEvents() int64 { return f.Int("MATCH (e:Event) RETURN count(e)") }

// documents counts the documents in all the archive's indices.
func (f *fixture) documents() int64 { return f.server.Count(f.server.Prefix + "-*") }

func (f *fixture) nodeDocuments() int64 { return f.server.Count(f.job.Archive.Names().Nodes()) }

// control returns the stored control record. It is empty while its index is being created, since loading fails then.
func (f *fixture) control() runs.Control {
	var control runs.Control
	_, _ = f.job.Archive.Load(f.t.Context(), runs.ControlID, &control)
	return control
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// eventually waits for a condition. The limit only keeps a broken test from hanging.
func (f *fixture) eventually(what string, condition func() bool) {
	f.t.Helper()
	deadline := time.Now().Add(5 * time.Minute)
	for !condition() {
		if time.Now().After(deadline) {
			f.t.Fatalf("waited in vain until %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
