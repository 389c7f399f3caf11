package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const testToken = "a-token/for+tests"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A fixture is a site on an archive of its own. No agent runs, so tests store the records that one would.
type fixture struct {
	*Site
	t        testing.TB
	settings *config.Config
	archive  archival.Archive
	provider *testbed.MockProvider // nil without a company login
}

func newFixture(t testing.TB, adjustments ...func(*config.Config)) *fixture {
	server := testbed.Elasticsearch(t)
	settings := config.Default()
	settings.Elasticsearch = config.Elasticsearch{URL: []string{server.URL}, Prefix: server.Prefix, Shards: 1}
	settings.UI.Token = testToken
	f := &fixture{t: t, settings: settings, archive: testarchive.Open(t, server.URL, server.Prefix)}
	return f.restart(adjustments...)
}

// newCompanyFixture returns a site that has a company login.
func newCompanyFixture(t testing.TB) *fixture {
	f := newFixture(t)
	f.provider = testbed.NewMockProvider(t)
	return f.restart(func(settings *config.Config) { settings.UI.OIDC = f.provider.Settings })
}

// restart returns another site on the same archive, as a new process would be.
func (f *fixture) restart(adjustments ...func(*config.Config)) *fixture {
	settings := *f.settings
	for _, adjust := range adjustments {
		adjust(&settings)
	}
	site := must(New(Options{
		Settings: settings.UI,
		Prefix:   settings.Elasticsearch.Prefix,
		Zone:     settings.Zone(),
		Version:  "v1.0.0",
		Metrics:  http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "up 1\n") }),
		Connect: func(ctx context.Context) (*snapshot.Service, error) {
			archive, err := testarchive.Connect(ctx, f.t, settings.Elasticsearch)
			return &snapshot.Service{Archive: archive, Settings: settings.Snapshots, Zone: settings.Zone()}, err
		},
	}))
	f.t.Cleanup(site.Close)
	return &fixture{Site: site, t: f.t, settings: &settings, archive: f.archive, provider: f.provider}
}

func withGeneratedToken(settings *config.Config) { settings.UI.Token = "" }

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// fill archives a node of each label for the 15th of each month of 2020. Each has a relationship AFTER to the node of
// the month before.
func (f *fixture) fill(labels ...string) *fixture {
	const run = 1000
	ctx := f.t.Context()
	f.check(f.archive.Prepare(ctx))
	var writes []*archival.Write
	add := func(draft *format.Draft, key format.IndexKey) {
		draft.Source = format.SourceID{Store: 1, ID: int64(len(writes))}
		draft.Begin(run, 0)
		index := must(f.archive.EnsureIndex(ctx, key, nil))
		writes = append(writes, &archival.Write{Index: index, Document: &draft.Document})
	}
	for _, label := range labels {
		var previous *format.Draft
		for month := time.January; month <= time.December; month++ {
			node := nodeDraft(label, time.Date(2020, month, 15, 0, 0, 0, 0, time.UTC))
			add(node, format.IndexKey{Kind: format.KindNode, Name: label})
			if previous != nil {
				add(afterDraft(node, previous), format.IndexKey{Kind: format.KindRelationship, Name: "AFTER"})
			}
			previous = node
		}
	}
	f.check(f.archive.Create(ctx, writes))
	f.check(f.archive.Refresh(ctx))
	return f
}

func nodeDraft(label string, at time.Time) *format.Draft {
	node := format.Node{Labels: []string{label}}
	return must(format.NewNodeDraft(format.SourceID{}, format.KindNode, at, node, nil))
}

func afterDraft(from, to *format.Draft) *format.Draft {
	after := format.Relationship{Type: "AFTER"}
	draft := must(format.NewRelationshipDraft(format.SourceID{}, time.Time{}, after, from.Source.ID, to.Source.ID))
	draft.Attach(format.End{Entity: from.Entity, Time: from.Time}, format.End{Entity: to.Entity, Time: to.Time})
	return draft
}

// An object is a JSON object.
type object = map[string]any

func (f *fixture) storeRecord(id, kind string, body any) {
	f.t.Helper()
	err := archival.Update(f.t.Context(), f.archive, id, kind, func(stored *any) bool {
		*stored = body
		return true
	})
	f.check(err)
}

// storeRun stores the report of a run, to which it adds the id.
func (f *fixture) storeRun(id string, report object) {
	f.t.Helper()
	report["run"] = id
	f.storeRecord("run-"+id, "run", report)
}

// storeTransferAgent stores the heartbeat of a live agent, which can work if the problem is empty.
func (f *fixture) storeTransferAgent(problem string) {
	f.t.Helper()
	f.storeRecord("agent", "transfer-agent", snapshot.Heartbeat{Problem: problem, Until: time.Now().Add(time.Hour)})
}

func (f *fixture) storeSnapshot(name string, status snapshot.Status, overrides object) {
	f.t.Helper()
	f.storeRecord("snapshot:"+name, "snapshot", snapshotRecord(name, status, overrides))
}

// ownedBy returns the overrides for a snapshot that someone has created after a company login.
func ownedBy(name string) object {
	return object{"owner": snapshot.Owner{Name: name, ID: "id-of-" + name}}
}

// trail returns the access log, oldest first. A line has the user, the action, the outcome, and any snapshot and query.
func (f *fixture) trail() []string {
	var lines []string
	for _, entry := range slices.Backward(decoded[[]audit.Entry](f.send("GET /api/audit?limit=1000", ""))) {
		line := fmt.Sprintln(entry.User, entry.Action, entry.Outcome, entry.Snapshot, entry.Query)
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// requireTrail requires that the access log is exactly these lines.
func (f *fixture) requireTrail(want ...string) {
	f.t.Helper()
	if got := f.trail(); !slices.Equal(got, want) {
		f.t.Errorf("the access log is\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// storePastSnapshots stores ended snapshots in one request. The newest is named old_0.
func (f *fixture) storePastSnapshots(count int) {
	var bulk strings.Builder
	for i := range count {
		name := fmt.Sprint("old_", i)
		requested := time.Now().AddDate(0, 0, -2-i)
		record := archival.Record{
			Kind: "snapshot-settled",
			At:   requested,
			Body: snapshotRecord(name, snapshot.Terminated, object{"requested": requested}),
		}
		fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"snapshot:%s\"}}\n%s\n", name, must(json.Marshal(record)))
	}
	testbed.Elasticsearch(f.t).Do(http.MethodPost, f.archive.Names().State()+"/_bulk?refresh=true", bulk.String())
}

// snapshotRecord returns the stored form of a snapshot of the first quarter of 2020.
func snapshotRecord(name string, status snapshot.Status, overrides object) object {
	record := object{
		"name":      name,
		"status":    status,
		"retain":    "7d",
		"requested": time.Now(),
		"query":     object{"from": "2020-01-01T00:00:00Z", "to": "2020-04-01T00:00:00Z"},
	}
	if status == snapshot.Active {
		expires := time.Now().Add(7 * 24 * time.Hour).Truncate(time.Second)
		record["password"] = "secret-of-" + name
		record["expires"] = expires
		record["counting"] = true
		record["place"] = object{"build": "b", "container": "c", "host": "localhost", "stops": expires}
		record["ports"] = config.PortPair{HTTP: 7575, Bolt: 7576}
	}
	maps.Copy(record, overrides)
	return record
}
