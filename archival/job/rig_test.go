package job

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// In the tests' Cypher, OLD and OLDER are before the cutoff, and NEW is after it.
var dates = strings.NewReplacer("OLDER", "date('2020-06-01')", "OLD", "date('2021-06-01')", "NEW", "date('2024-06-01')")

const eventRule = "rules: [{label: Event, time: at}]"

// A rig is an empty source and an empty archive, with a job between them.
type rig struct {
	*testbed.Graph
	t      *testing.T
	job    Job
	server *testbed.Archive
}

// newRig takes the archive section of the settings, without its braces.
func newRig(t *testing.T, settings string) *rig {
	t.Helper()
	return rigOn(t, testbed.Neo4j(t), settings)
}

func rigOn(t *testing.T, graph *testbed.Graph, settings string) *rig {
	t.Helper()
	r := &rig{Graph: graph, t: t, server: testbed.Elasticsearch(t)}
	r.job.Meter = &progress.Meter{}
	r.configure(settings)
	r.connect(r.URL, r.server.URL)
	return r
}

func (r *rig) configure(settings string) {
	r.t.Helper()
	loaded, err := config.Parse([]byte("archive: {before: 2023, "+settings+"}"), nil)
	r.check(err)
	if !strings.Contains(settings, "max_delete_percent") {
		loaded.Archive.MaxDeletePercent = 100
	}
	r.job.Settings, r.job.Zone = loaded.Archive, loaded.Zone()
}

func (r *rig) connect(source, archive string) {
	r.t.Helper()
	var err error
	r.job.Source, err = neo4jdb.Connect(r.t.Context(), config.Neo4j{URL: source, User: "neo4j", Password: config.Secret(r.Password)})
	r.check(err)
	r.t.Cleanup(r.job.Source.Close)
	r.job.Archive = testarchive.Open(r.t, archive, r.server.Prefix)
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) do(statements ...string) {
	r.t.Helper()
	for _, cypher := range statements {
		r.Run(dates.Replace(cypher))
	}
}

// at acts once, when a purge first reaches a step.
func (r *rig) at(step purge.Moment, act func()) {
	var once sync.Once
	r.job.hooks.At = func(reached purge.Moment) {
		if reached == step {
			once.Do(act)
		}
	}
}

func (r *rig) copy() *runs.Report {
	r.t.Helper()
	return r.finish(false)
}

func (r *rig) purge() *runs.Report {
	r.t.Helper()
	return r.finish(true)
}

func (r *rig) finish(deleting bool) *runs.Report {
	r.t.Helper()
	r.job.Delete = deleting
	report, err := r.job.Run(r.t.Context())
	r.check(err)
	r.balanced(report)
	if deleting {
		equal(r.t, "hidden nodes", r.hidden(), report.Hidden)
	}
	return report
}

// finishLeftovers does what a restore does before its own work.
func (r *rig) finishLeftovers() {
	r.t.Helper()
	session, err := runs.Open(r.t.Context(), r.job.Archive, time.Minute, nil)
	r.check(err)
	defer session.Release()
	reconciler := r.job.reconciler()
	reconciler.ReadOnly = false
	r.check(reconciler.Run(r.t.Context(), session))
	r.check(r.job.FinishLeftovers(r.t.Context(), session))
}

func (r *rig) hidden() int64 { return r.Int("MATCH (n:_ColdgraphPurged) RETURN count(n)") }

// balanced checks a report's sums, and its deletions against the receipts.
func (r *rig) balanced(report *runs.Report) {
	r.t.Helper()
	kept := report.Nodes.Kept + report.Relationships.Kept
	for _, count := range report.KeptReasons {
		kept -= count
	}
	nodes, links := report.Nodes.Deleted+report.Nodes.PutBack, report.Relationships.Deleted+report.Relationships.PutBack
	r.check(r.job.Archive.EachReceiptOf(r.t.Context(), report.Run, func(receipt *format.Receipt) error {
		nodes, links = nodes-int64(len(receipt.Nodes)), links-int64(len(receipt.Relationships))
		return nil
	}))
	for _, c := range []runs.Counts{report.Nodes, report.Relationships} {
		if c.Due != c.Written+c.Unchanged+c.NotArchivable || c.Seen != c.Deleted+c.Kept+c.Vanished || kept != 0 || nodes != 0 || links != 0 {
			r.t.Fatalf("the report does not balance (%d nodes and %d relationships are in no receipt): %+v", nodes, links, report.Tally)
		}
	}
}

// A picture is a graph in lines such as "a", "a'2" and "a-T'2->b", from the properties name and v.
type picture struct {
	mutex sync.Mutex
	names map[int64]string
	lines []string
}

func version(v any) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint("'", v)
}

func (p *picture) Nodes(_ context.Context, nodes []rangeread.Node) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, stored := range nodes {
		node, err := stored.Content.Node()
		if err != nil {
			return err
		}
		p.names[stored.ID] = fmt.Sprint(node.Properties.Get("name")) + version(node.Properties.Get("v"))
		p.lines = append(p.lines, p.names[stored.ID])
	}
	return nil
}

func (p *picture) Relationships(_ context.Context, links []rangeread.Relationship) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, stored := range links {
		link, err := stored.Content.Relationship()
		if err != nil {
			return err
		}
		p.lines = append(p.lines, p.names[stored.StartID]+"-"+link.Type+version(link.Properties.Get("v"))+"->"+p.names[stored.EndID])
	}
	return nil
}

// archived is what a snapshot would show: of one year, or else of everything.
func (r *rig) archived(year ...string) []string {
	r.t.Helper()
	query := rangeread.Query{All: true}
	if len(year) > 0 {
		period, err := when.ParseDate(year[0], r.job.Zone)
		r.check(err)
		query = rangeread.Query{From: period.Start, To: period.End}
	}
	p := &picture{names: map[int64]string{}}
	_, err := rangeread.Read(r.t.Context(), r.job.Archive, query, p, rangeread.Options{})
	r.check(err)
	return p.lines
}

func (r *rig) live() (lines []string) {
	const name = `%s.name + coalesce("'" + %[1]s.v, '')`
	cypher := "MATCH (n) WHERE NOT n:_Coldgraph RETURN " + fmt.Sprintf(name, "n") + " AS line UNION ALL MATCH (a)-[r]->(b) RETURN " +
		fmt.Sprintf(name, "a") + ` + '-' + type(r) + coalesce("'" + r.v, '') + '->' + ` + fmt.Sprintf(name, "b") + " AS line"
	for _, row := range r.Run(cypher) {
		lines = append(lines, fmt.Sprint(row["line"]))
	}
	return lines
}

func (r *rig) shows(what string, got []string, want string) {
	r.t.Helper()
	if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(want)), slices.Sorted(slices.Values(got)), cmpopts.EquateEmpty()); diff != "" {
		r.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// holds checks the source and the whole archive.
func (r *rig) holds(source, archive string) {
	r.t.Helper()
	r.shows("the source", r.live(), source)
	r.shows("the archive", r.archived(), archive)
}

func (r *rig) id(name string) int64 {
	return r.Int("MATCH (n {name: $name}) RETURN id(n)", map[string]any{"name": name})
}

// reuseNode gives a freed id to a new node, which set then describes as n.
func (r *rig) reuseNode(id int64, set string) {
	r.t.Helper()
	r.claim("CREATE (x:Filler)", id)
	r.do(fmt.Sprintf("MATCH (n) WHERE id(n) = %d REMOVE n:Filler SET %s", id, set),
		"MATCH (n:Filler) CALL { WITH n DELETE n } IN TRANSACTIONS")
}

// reuseLink gives a freed id to a new relationship of the type T between two named nodes.
func (r *rig) reuseLink(id int64, start, end string, v int) {
	r.t.Helper()
	r.claim(fmt.Sprintf("MATCH (a {name: '%s'}), (b {name: '%s'}) CREATE (a)-[x:T {v: %d, filler: true}]->(b)", start, end, v), id)
	r.do(fmt.Sprintf("MATCH ()-[r]->() WHERE id(r) = %d REMOVE r.filler", id),
		"MATCH ()-[r {filler: true}]->() CALL { WITH r DELETE r } IN TRANSACTIONS")
}

// claim creates entities, named x, until one gets the id. Neo4j frees an id a moment after its deletion.
func (r *rig) claim(create string, id int64) {
	r.t.Helper()
	match, create, found := strings.Cut(create, "CREATE")
	for size := 8; found && size < 1<<40; size += size/4 + 1 {
		row := r.Run(fmt.Sprintf("%s UNWIND range(1, %d) AS i CREATE %s RETURN %d IN collect(id(x)) AS got, min(id(x)) AS low", match, min(size, 5000), create, id))[0]
		if row["got"] == true {
			return
		}
		if low, _ := row["low"].(int64); low > id {
			r.check(sleep.For(r.t.Context(), 125*time.Millisecond))
		}
	}
	r.t.Fatalf("Neo4j did not use the id %d again", id)
}

// tamper passes each document of an index that mentions text to change, and stores what it returns; "" deletes it.
func (r *rig) tamper(index, text string, change func(source string) string) {
	r.t.Helper()
	index = r.server.Prefix + "-" + index
	r.server.Count(index)
	var answer struct {
		Hits struct {
			Hits []struct {
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	r.check(json.Unmarshal(r.server.Do("GET", index+"/_search?size=1000", ""), &answer))
	tampered := false
	for _, hit := range answer.Hits.Hits {
		if path := index + "/_doc/" + hit.ID + "?refresh=true"; strings.Contains(string(hit.Source), text) {
			if tampered = true; change(string(hit.Source)) == "" {
				r.server.Do("DELETE", path, "")
			} else {
				r.server.Do("PUT", path, change(string(hit.Source)))
			}
		}
	}
	if !tampered {
		r.t.Fatalf("no document in %s has %s", index, text)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
