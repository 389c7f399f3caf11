package ui

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestSnapshotsOverTheAPI(t *testing.T) {
	f := newFixture(t)
	f.send("GET /api/snapshots", "").is(http.StatusOK, "[]")
	f.fill("Order")
	const request = `{"name": "q1", "from": "2020-Q1", "to": "2020-Q1", "retain": 3, "labels": ["Order"], "neighbors": true}`
	made := decoded[snapshot.Snapshot](f.send("POST /api/snapshots", request).is(http.StatusAccepted))
	if made.Phase != snapshot.WaitingForAgent || made.To.Month() != time.April || made.Retain != "3d" || !made.Neighbors || len(made.Labels) != 1 {
		t.Errorf("created %+v", made)
	}
	f.send("POST /api/snapshots", request).is(http.StatusAccepted)
	f.send("POST /api/snapshots", `{"name": "q1", "all": true}`).is(http.StatusConflict, "in use")

	f.snapshot("q1", snapshot.Active, nil)
	f.send("GET /api/snapshots/q1", "").is(http.StatusOK, `"password":"secret-of-q1"`, `"bolt_url":"bolt://localhost:7576"`)
	f.send("GET /api/snapshots", "").is(http.StatusOK, `"name":"q1"`).lacks("password")
	extended := decoded[snapshot.Snapshot](f.send("POST /api/snapshots/q1/extend", `{"retain": "30d"}`).is(http.StatusOK))
	if time.Until(*extended.Expires) < 29*24*time.Hour {
		t.Errorf("extended to %v", extended.Expires)
	}
	f.send("DELETE /api/snapshots/q1", "").is(http.StatusOK, `"TERMINATED"`)
	f.send("POST /api/snapshots/q1/extend", "").is(http.StatusConflict, "rebuild it")
	f.send("POST /api/snapshots/q1/rebuild", "").is(http.StatusAccepted, `"INPROGRESS"`)
}

func TestReadingOverTheAPI(t *testing.T) {
	f := newFixture(t).fill("Order", "Visit")
	for query, want := range map[string]rangeread.Counts{
		"from=2020-Q2&to=2020-Q2":                {Nodes: 6, Relationships: 4, RelationshipsLeftOut: 4},
		"from=2020-Q2&to=2020-Q2&label=Visit":    {Nodes: 3, Relationships: 2, RelationshipsLeftOut: 2},
		"from=2020-Q2&to=2020-Q2&neighbors=true": {Nodes: 6, ContextNodes: 4, Relationships: 8},
		"from=2019&to=2019&all=false":            {},
		"all":                                    {Nodes: 24, Relationships: 22},
	} {
		if got := decoded[rangeread.Counts](f.send("GET /api/estimate?"+query, "").is(http.StatusOK)); got != want {
			t.Errorf("%s: got %+v, want %+v", query, got, want)
		}
	}
	if coverage := decoded[rangeread.Coverage](f.send("GET /api/coverage", "").is(http.StatusOK)); coverage.Nodes != 24 || coverage.Labels["Visit"].Months["2020-06"] != 1 {
		t.Errorf("the coverage is %+v", coverage)
	}
	f.record("run-20240330T020000Z", "run", object{"run": "20240330T020000Z"})
	f.record("run-20240331T020000Z", "run", object{"run": "20240331T020000Z"})
	f.send("GET /api/runs?limit=1", "").is(http.StatusOK, "20240331T020000Z").lacks("20240330T020000Z")
	f.send("GET /metrics", "").is(http.StatusOK, "up 1")
}

func TestBadCallsAreRefused(t *testing.T) {
	f := newFixture(t).fill("Order")
	huge := strings.Repeat("x", maxBody)
	for _, c := range []struct {
		line, body string
		status     int
		says       string
	}{
		{"POST /api/snapshots", "", 400, "name: "},
		{"POST /api/snapshots", "name=q1", 400, "send one JSON object"},
		{"POST /api/snapshots", `{"name": "q1", "all": true`, 400, "send one JSON object"},
		{"POST /api/snapshots", `{"name": "q1", "all": true} {}`, 400, "more follows"},
		{"POST /api/snapshots", `{"name": "q1", "all": true, "label": ["Order"]}`, 400, `unknown field "label"`},
		{"POST /api/snapshots", `{"name": "q1", "all": true, "labels": "Order"}`, 400, "(labels cannot be a JSON string)"},
		{"POST /api/snapshots", `{"name": "q1", "all": true, "retain": "1y"}`, 400, "retain: 1y is longer"},
		{"POST /api/snapshots", `{"name": "q1", "from": "03/04/2020", "to": "2020"}`, 400, "ambiguous"},
		{"POST /api/snapshots", `{"name": "q1", "from": "2019", "to": "2019"}`, 400, "covers 15 Jan 2020 to 15 Dec 2020"},
		{"POST /api/snapshots", `{"name": "` + huge + `"}`, 413, "256 KiB"},
		{"POST /api/snapshots/q1/extend", `{"retain": "` + huge + `"}`, 413, "256 KiB"},
		{"POST /api/snapshots/q1/extend", `{"retain": "1d"}`, 404, "no snapshot"},
		{"GET /api/snapshots/a%2Fb", "", 404, "no snapshot"},
		{"DELETE /api/snapshots/q1", "", 404, "no snapshot"},
		{"PUT /api/snapshots/q1", "", 405, "GET and DELETE"},
		{"GET /api/nothing", "", 404, "nothing at"},
		{"GET /api/estimate", "", 400, "range is missing"},
		{"GET /api/estimate?all&labels=Order", "", 400, "not a parameter"},
		{"GET /api/estimate?all=perhaps", "", 400, "true or false"},
		{"GET /api/runs?limit=0", "", 400, "1 to 1000"},
	} {
		if got := decoded[map[string]string](f.send(c.line, c.body).is(c.status))["error"]; !strings.Contains(got, c.says) {
			t.Errorf("%s %.60s: the error is %q, want %q in it", c.line, c.body, got, c.says)
		}
	}
	f.send("POST /new", "name="+huge).is(http.StatusRequestEntityTooLarge, "256 KiB")
	f.anonymous("POST /login", "token="+huge).is(http.StatusRequestEntityTooLarge).lacks(f.Prefix)
	f.send("GET /api/snapshots", "").is(http.StatusOK, "[]")
}
