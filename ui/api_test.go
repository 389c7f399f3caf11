package ui

import (
	"net/http"
	"reflect"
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

	const request = `{"name": "q1", "from": "2020-Q1", "to": "2020-Q1", "retain": 3,
		"labels": ["Order"], "neighbors": true, "context": "linked"}`
	created := decoded[snapshot.Snapshot](f.send("POST /api/snapshots", request).is(http.StatusAccepted))
	selectsAsAsked := created.To.Month() == time.April && created.Neighbors && len(created.Labels) == 1
	if !selectsAsAsked || created.Phase != snapshot.WaitingForAgent || created.Retain != "3d" {
		t.Errorf("created %+v", created)
	}
	f.send("POST /api/snapshots", request).is(http.StatusAccepted, `"context":"linked"`)
	f.send("POST /api/snapshots", strings.Replace(request, "linked", "whole", 1)).is(http.StatusConflict, "in use")
	f.send("POST /api/snapshots", `{"name": "q1", "all": true}`).is(http.StatusConflict, "in use")

	f.storeSnapshot("q1", snapshot.Active, nil)
	f.send("GET /api/snapshots/q1", "").
		is(http.StatusOK, `"password":"secret-of-q1"`, `"bolt_url":"bolt://localhost:7576"`)
	f.send("GET /api/snapshots", "").is(http.StatusOK, `"name":"q1"`).lacks("password")

	extended := f.send("POST /api/snapshots/q1/extend", `{"retain": "30d"}`).is(http.StatusOK)
	if expires := decoded[snapshot.Snapshot](extended).Expires; time.Until(*expires) < 29*24*time.Hour {
		t.Errorf("extended to %v", expires)
	}

	f.send("DELETE /api/snapshots/q1", "").is(http.StatusOK, `"TERMINATED"`)
	f.send("POST /api/snapshots/q1/extend", "").is(http.StatusConflict, "rebuild it")
	f.send("POST /api/snapshots/q1/rebuild", "").is(http.StatusAccepted, `"INPROGRESS"`)
}

func TestReadingOverTheAPI(t *testing.T) {
	f := newFixture(t).fill("Order", "Visit")
	const quarter = "from=2020-Q2&to=2020-Q2"
	after := func(count int64) map[string]int64 { return map[string]int64{"AFTER": count} }
	estimates := map[string]rangeread.Counts{
		quarter:                       {Nodes: 6, Relationships: 4, RelationshipsLeftOut: 4, LeftOutByType: after(4)},
		quarter + "&label=Visit":      {Nodes: 3, Relationships: 2, RelationshipsLeftOut: 2, LeftOutByType: after(2)},
		quarter + "&neighbors=true":   {Nodes: 6, ContextNodes: 4, Relationships: 8},
		"from=2019&to=2019&all=false": {},
		"all&context=linked":          {Nodes: 24, Relationships: 22},
	}
	for query, want := range estimates {
		got := decoded[rangeread.Counts](f.send("GET /api/estimate?"+query, "").is(http.StatusOK))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", query, got, want)
		}
	}

	coverage := decoded[rangeread.Coverage](f.send("GET /api/coverage", "").is(http.StatusOK))
	if coverage.Nodes != 24 || coverage.Labels["Visit"].Months["2020-06"] != 1 {
		t.Errorf("the coverage is %+v", coverage)
	}

	f.storeRun("20240330T020000Z", object{})
	f.storeRun("20240331T020000Z", object{})
	f.send("GET /api/runs?limit=1", "").is(http.StatusOK, "20240331T020000Z").lacks("20240330T020000Z")
	f.send("GET /metrics", "").is(http.StatusOK, "up 1")
}

// refusedWith requires a status, and a phrase in the error of a JSON body.
func (r response) refusedWith(status int, phrase string) {
	r.t.Helper()
	r.is(status)
	if got := decoded[map[string]string](r)["error"]; !strings.Contains(got, phrase) {
		r.t.Errorf("%s: the error is %q, want %q in it", r.requestLine, got, phrase)
	}
}

func TestBadCallsAreRefused(t *testing.T) {
	f := newFixture(t).fill("Order")

	const create = "POST /api/snapshots"
	badBodies := []struct{ body, says string }{
		{"", "name: "},
		{"name=q1", "send one JSON object"},
		{`{"name": "q1", "all": true`, "send one JSON object"},
		{`{"name": "q1", "all": true} {}`, "more follows"},
		{`{"name": "q1", "all": true, "label": ["Order"]}`, `unknown field "label"`},
		{`{"name": "q1", "all": true, "labels": "Order"}`, "(labels cannot be a JSON string)"},
		{`{"name": "q1", "all": true, "retain": "1y"}`, "retain: 1y is longer"},
		{`{"name": "q1", "all": true, "context": "some"}`, "give whole or linked"},
		{`{"name": "q1", "from": "03/04/2020", "to": "2020"}`, "ambiguous"},
		{`{"name": "q1", "from": "2019", "to": "2019"}`, "covers 15 Jan 2020 to 15 Dec 2020"},
	}
	for _, test := range badBodies {
		f.send(create, test.body).refusedWith(http.StatusBadRequest, test.says)
	}

	f.send("GET /api/estimate", "").refusedWith(http.StatusBadRequest, "range is missing")
	f.send("GET /api/estimate?all&labels=Order", "").refusedWith(http.StatusBadRequest, "not a parameter")
	f.send("GET /api/estimate?all=perhaps", "").refusedWith(http.StatusBadRequest, "true or false")
	f.send("GET /api/snapshots?status=ACTIVE", "").refusedWith(http.StatusBadRequest, "not a parameter")
	f.send("GET /api/coverage?label=Order", "").is(http.StatusBadRequest, `"field":"label"`)
	f.send(create, `{"name": 1}`).is(http.StatusBadRequest, `"field":"name"`)
	f.send(create, `{"name": "q1", "labels": [1]}`).is(http.StatusBadRequest, `"field":"labels"`)
	f.send("GET /api/runs?limit=0", "").refusedWith(http.StatusBadRequest, "1 to 1000")

	const extend = "POST /api/snapshots/q1/extend"
	f.send(extend, `{"retain": "1d"}`).refusedWith(http.StatusNotFound, "no snapshot")
	f.send("GET /api/snapshots/a%2Fb", "").refusedWith(http.StatusNotFound, "no snapshot")
	f.send("DELETE /api/snapshots/q1", "").refusedWith(http.StatusNotFound, "no snapshot")
	f.send("GET /api/nothing", "").refusedWith(http.StatusNotFound, "nothing at")
	f.send("PUT /api/snapshots/q1", "").refusedWith(http.StatusMethodNotAllowed, "GET and DELETE")

	huge := strings.Repeat("x", maxRequestBytes)
	f.send(create, `{"name": "`+huge+`"}`).refusedWith(http.StatusRequestEntityTooLarge, "256 KiB")
	f.send(extend, `{"retain": "`+huge+`"}`).refusedWith(http.StatusRequestEntityTooLarge, "256 KiB")
	f.send("POST /new", "name="+huge).is(http.StatusRequestEntityTooLarge, "256 KiB")
	f.sendAnonymous("POST /login", "token="+huge).is(http.StatusRequestEntityTooLarge).lacks(f.Prefix)

	f.send("GET /api/snapshots", "").is(http.StatusOK, "[]")
}
