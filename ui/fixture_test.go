package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	testToken = "a-token/for+tests"
	hostile   = `<img src=x onerror=alert(1)>`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A fixture is a site on an archive of its own. No agent runs.
type fixture struct {
	*Site
	t        *testing.T
	settings *config.Config
	archive  archival.Archive
}

func newFixture(t *testing.T, adjust ...func(*config.Config)) *fixture {
	bed, settings := testbed.Elasticsearch(t), config.Default()
	settings.Elasticsearch = config.Elasticsearch{URL: []string{bed.URL}, Prefix: bed.Prefix, Shards: 1}
	settings.UI.Token = testToken
	f := &fixture{t: t, settings: settings, archive: testarchive.Open(t, bed.URL, bed.Prefix)}
	return f.restart(adjust...)
}

// restart returns another site on the same archive, as a new process would be.
func (f fixture) restart(adjust ...func(*config.Config)) *fixture {
	settings := *f.settings
	for _, change := range adjust {
		change(&settings)
	}
	f.settings = &settings
	f.Site = must(New(Options{
		Settings: settings.UI, Prefix: settings.Elasticsearch.Prefix, Zone: settings.Zone(), Version: "v1.0.0",
		Metrics: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "up 1\n") }),
		Connect: func(ctx context.Context) (*snapshot.Service, error) {
			archive, err := testarchive.Connect(ctx, f.t, settings.Elasticsearch)
			return &snapshot.Service{Archive: archive, Settings: settings.Snapshots, Zone: settings.Zone()}, err
		},
	}))
	return &f
}

func generatedToken(settings *config.Config) { settings.UI.Token = "" }

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// fill archives a node of each label for the 15th of each month of 2020. Each is linked to that of the month before.
func (f *fixture) fill(labels ...string) *fixture {
	ctx := f.t.Context()
	f.check(f.archive.Prepare(ctx))
	var writes []*archival.Write
	add := func(d *format.Draft, shelf format.IndexKey) *format.Draft {
		d.Source = format.SourceID{Store: 1, ID: int64(len(writes))}
		d.Begin(nil, 1000)
		writes = append(writes, &archival.Write{Index: must(f.archive.EnsureIndex(ctx, shelf, nil)), Document: &d.Document})
		return d
	}
	for _, label := range labels {
		var before *format.Draft
		for month := time.January; month <= time.December; month++ {
			at := time.Date(2020, month, 15, 0, 0, 0, 0, time.UTC)
			node := add(must(format.NewNodeDraft(format.SourceID{}, format.KindDueNode, at, format.Node{Labels: []string{label}}, nil)), format.IndexKey{Kind: format.KindDueNode, Name: label})
			if before != nil {
				link := must(format.NewRelationshipDraft(format.SourceID{}, time.Time{}, format.Relationship{Type: "AFTER"}, node.Source.ID, before.Source.ID))
				link.Attach(format.End{Entity: node.Entity, Time: at}, format.End{Entity: before.Entity, Time: before.Time})
				add(link, format.IndexKey{Kind: format.KindRelationship, Name: "AFTER"})
			}
			before = node
		}
	}
	f.check(f.archive.Create(ctx, writes))
	f.check(f.archive.Refresh(ctx))
	return f
}

type object = map[string]any

// record stores what an agent would have.
func (f *fixture) record(id, kind string, body any) {
	f.t.Helper()
	f.check(archival.Update(f.t.Context(), f.archive, id, kind, func(stored *any) bool { *stored = body; return true }))
}

// snapshotRecord is a snapshot of the first quarter of 2020.
func snapshotRecord(name string, status snapshot.Status, more object) object {
	record := object{
		"name": name, "status": status, "retain": "7d", "requested": time.Now(),
		"query": object{"from": "2020-01-01T00:00:00Z", "to": "2020-04-01T00:00:00Z"},
	}
	if status == snapshot.Active {
		expires := time.Now().Add(7 * 24 * time.Hour).Truncate(time.Second)
		record["password"], record["expires"], record["counting"] = "secret-of-"+name, expires, true
		record["place"], record["ports"] = object{"build": "b", "container": "c", "host": "localhost", "stops": expires}, config.PortPair{HTTP: 7575, Bolt: 7576}
	}
	for key, value := range more {
		record[key] = value
	}
	return record
}

func (f *fixture) snapshot(name string, status snapshot.Status, more object) {
	f.t.Helper()
	f.record("snapshot:"+name, "snapshot", snapshotRecord(name, status, more))
}

type answer struct {
	*httptest.ResponseRecorder
	t     *testing.T
	asked string
}

// anonymous sends a request such as "GET /", with headers in pairs. A body that is not JSON is a form.
func (f *fixture) anonymous(line, body string, headers ...string) answer {
	method, target, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(f.t.Context(), method, "http://localhost:8080"+target, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	a := answer{httptest.NewRecorder(), f.t, line}
	f.ServeHTTP(a, request)
	return a
}

func (f *fixture) send(line, body string, headers ...string) answer {
	return f.anonymous(line, body, append([]string{"Authorization", "Bearer " + testToken}, headers...)...)
}

// logIn returns the cookie.
func (f *fixture) logIn(token string) *http.Cookie {
	f.t.Helper()
	return f.anonymous("GET /login?token="+url.QueryEscape(cmp.Or(token, testToken)), "").is(http.StatusSeeOther).Result().Cookies()[0]
}

// is requires a status, and each phrase in the body.
func (a answer) is(status int, phrases ...string) answer {
	a.t.Helper()
	if a.Code != status {
		a.t.Fatalf("%.100s: status %d, want %d\n%.3000s", a.asked, a.Code, status, a.Body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(a.Body.String(), phrase) {
			a.t.Errorf("%.100s does not say %q:\n%.6000s", a.asked, phrase, a.Body)
		}
	}
	return a
}

func (a answer) lacks(phrases ...string) answer {
	a.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(a.Body.String(), phrase) {
			a.t.Errorf("%.100s says %q", a.asked, phrase)
		}
	}
	return a
}

func (a answer) leadsTo(location string) {
	a.t.Helper()
	if got := a.is(http.StatusSeeOther).Header().Get("Location"); got != location {
		a.t.Errorf("%s leads to %q, want %q", a.asked, got, location)
	}
}

func decoded[T any](a answer) (value T) {
	a.t.Helper()
	if err := json.Unmarshal(a.Body.Bytes(), &value); err != nil {
		a.t.Fatalf("%s: %v in %s", a.asked, err, a.Body)
	}
	return value
}
