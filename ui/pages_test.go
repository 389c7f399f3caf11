package ui

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	f := newFixture(t)
	f.send("GET /", "").is(http.StatusOK, "No snapshots yet", "No transfer agent is running")
	f.send("GET /new", "").is(http.StatusOK, "Nothing is archived yet").lacks("Create snapshot")
	f.send("GET /archive", "").is(http.StatusOK, "Nothing is archived yet", "No run is scheduled")
	f.send("GET /runs/20240331T020000Z", "").is(http.StatusNotFound, "has no run")
	f.fill("Order").send("GET /new", "").is(http.StatusOK, "Create snapshot", "No transfer agent is running")

	f.record("agent", "transfer-agent", snapshot.Heartbeat{Problem: "Docker is down", Until: time.Now().Add(time.Hour)})
	f.send("GET /new", "").is(http.StatusOK, "cannot work", "Docker is down")
	f.record("agent", "transfer-agent", snapshot.Heartbeat{Until: time.Now().Add(time.Hour)})
	f.send("GET /", "").is(http.StatusOK).lacks("transfer agent")
}

func TestFormsWithoutJavaScript(t *testing.T) {
	f := newFixture(t, func(s *config.Config) { s.Timezone = "Europe/Berlin" }).fill("Order", "Visit")
	f.snapshot("taken", snapshot.Active, nil)
	typed := url.Values{"name": {"mine"}, "from": {"2020-Q2"}, "to": {"30 Jun 2020"}, "retain": {"36h"}, "label": {"Visit"}, "neighbors": {"true"}}
	for _, c := range []struct {
		field, value, says string
		status             int
	}{
		{"name", "two words", "cannot name a snapshot", 400},
		{"name", "taken", "in use", 409},
		{"from", "03/04/2020", "ambiguous", 400},
		{"to", "2019", "is empty", 400},
		{"retain", "1000", "longer than the limit", 400},
	} {
		values := must(url.ParseQuery(typed.Encode()))
		values.Set(c.field, c.value)
		page := f.send("POST /new", values.Encode()).is(c.status, `value="Visit" checked`, `name="neighbors" value="true" checked`).lacks(`value="Order" checked`)
		for _, field := range []string{"name", "from", "to", "retain"} {
			page.is(c.status, fmt.Sprintf(`name=%q value=%q`, field, values.Get(field)))
		}
		if !regexp.MustCompile(`<p id="about-` + c.field + `" class="error">[^<]*` + c.says).Match(page.Body.Bytes()) {
			t.Errorf("%s=%s: no error beside the field says %q", c.field, c.value, c.says)
		}
	}
	f.send("POST /new", "name=mine&all=true&label=Ordr").is(http.StatusBadRequest, `<p id="about-labels" class="error">`, "did you mean", `value="Ordr" checked`)
	f.send("GET /new?preset=2020-Q3&name=mine&retain=2", "").
		is(http.StatusOK, `value="2020-07-01"`, `value="2020-09-30"`, `value="mine"`, `value="2"`, `<dd id="estimated-nodes">6</dd>`)
	f.send("GET /new/estimate?"+typed.Encode(), "").is(http.StatusOK, `data-from="2020-04-01" data-to="2020-06-30"`, `<dd id="estimated-nodes">3</dd>`)
	f.send("GET /new/estimate?from=2019&to=2019", "").is(http.StatusOK, "Nothing is archived")

	f.send("POST /new", typed.Encode()).leadsTo("/")
	f.send("GET /api/snapshots/mine", "").is(http.StatusOK, `"from":"2020-03-31T22:00:00Z"`, `"labels":["Visit"]`, `"neighbors":true`, `"retain":"36h"`)
	f.send("POST /new", "name=everything&all=true&from=left+over").leadsTo("/")

	f.send("POST /snapshots/taken/terminate", "ended=true").leadsTo("/") // from a page on which it had failed
	f.send("POST /snapshots/taken/extend", "retain=3m").is(http.StatusBadRequest, `value="3m"`, "ambiguous")
	f.send("POST /snapshots/taken/extend", "retain=30").leadsTo("/?extended=taken")
	f.send("GET /?extended=taken", "").is(http.StatusOK, "is kept until", "30 days", "bolt://localhost:7576", "secret-of-taken", "http://localhost:7575/browser/?")
	f.send("POST /snapshots/taken/terminate", "").leadsTo("/")
	f.send("GET /?extended=taken", "").is(http.StatusOK, `data-name="taken" data-status="TERMINATED"`).lacks("secret-of-taken", "is kept until")
	f.send("POST /snapshots/taken/rebuild", "ended=true").leadsTo("/")
	f.send("GET /", "").is(http.StatusOK, `data-name="taken" data-status="INPROGRESS"`, snapshot.WaitingForAgent)
}

func TestDataStaysText(t *testing.T) {
	f := newFixture(t).fill(hostile)
	f.snapshot("failed", snapshot.Failed, object{"error": hostile + " `coldgraph " + hostile + "`"})
	f.snapshot("old", snapshot.Failed, object{"error": hostile, "requested": time.Now().AddDate(0, -1, 0)})
	f.snapshot("active", snapshot.Active, object{"warnings": []string{hostile}, "password": hostile, "query": object{"all": true, "labels": []string{hostile}}})
	f.record("agent", "transfer-agent", snapshot.Heartbeat{Problem: hostile, Until: time.Now().Add(time.Hour)})
	f.record("run-20240331T020000Z", "run", object{
		"run": "20240331T020000Z", "state": "refused", "error": hostile, "labels": object{hostile: object{"due": 1}},
		"problems": []runs.Problem{{Reason: runs.Unreadable, Kind: format.KindDueNode, Name: hostile, Detail: hostile}},
	})
	typed := url.QueryEscape(`"'>` + hostile)
	inline := regexp.MustCompile(`<script>|<style| style=|<[^<>"]* on[a-z]+=|src="[a-z]+:`)
	for _, path := range []string{"/", "/?search=" + typed, "/new", "/new?name=" + typed + "&label=" + typed, "/new/estimate?to=2020&from=" + typed, "/archive", "/runs/20240331T020000Z", "/runs/" + url.PathEscape(hostile), "/" + url.PathEscape(hostile)} {
		page := f.send("GET "+path, "").lacks("<img src=x", "ZgotmplZ").Body.String()
		if !strings.Contains(html.UnescapeString(page), hostile) {
			t.Errorf("%s does not show the text as typed", path)
		}
		if found := inline.FindString(page); found != "" {
			t.Errorf("%s has %s, which the policy forbids", path, found)
		}
	}
}

// manyPast stores so many ended snapshots, the newest named old_0.
func (f *fixture) manyPast(count int) {
	var lines strings.Builder
	for i := range count {
		name, at := fmt.Sprint("old_", i), time.Now().AddDate(0, 0, -2-i)
		record := archival.Record{Kind: "snapshot-settled", At: at, Body: snapshotRecord(name, snapshot.Terminated, object{"requested": at})}
		fmt.Fprintf(&lines, "{\"index\":{\"_id\":\"snapshot:%s\"}}\n%s\n", name, must(json.Marshal(record)))
	}
	bed := testbed.Elasticsearch(f.t)
	bed.Do(http.MethodPost, f.archive.Names().State()+"/_bulk?refresh=true", lines.String())
}

func TestFiveHundredPastSnapshots(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.manyPast(500)
	f.snapshot("ancient", snapshot.Active, object{"requested": time.Now().AddDate(-5, 0, 0)})
	first := f.send("GET /", "").is(http.StatusOK, `id="snapshot-ancient"`, ">old_0<", "1 to 15 of 500").lacks(">old_15<")
	if first.Body.Len() > 30<<10 {
		t.Errorf("the page has %d bytes", first.Body.Len())
	}
	f.send("GET /?page=999", "").is(http.StatusOK, ">old_499<", "496 to 500 of 500")
	f.send("GET /?search=OLD_49&page=-1", "").is(http.StatusOK, ">old_49<", ">old_499<").lacks(">old_0<")
	f.send("GET /?search=none", "").is(http.StatusOK, "No past snapshot matches")
}

func TestRunsAndReceipts(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.record("run-20240330T020000Z", "run", object{
		"run": "20240330T020000Z", "state": "finished", "delete": true, "started": "2024-03-30T02:00:00Z", "finished": "2024-03-30T02:05:00Z",
		"nodes": object{"due": 1200, "deleted": 1193, "kept": 7}, "labels": object{"Order": object{"due": 1200}}, "kept_reasons": object{"newer_links": 7},
	})
	f.record("control", "", object{"holder": "someone", "term": time.Hour, "renewed": time.Now(), "run": object{"report": object{
		"run": "20240331T020000Z", "state": "running", "progress": object{"phase": "copying nodes", "done": 1, "total": 4, "waiting": "for transaction-7"},
	}}})
	f.record("run-20240328T020000Z", "run", object{"run": "20240328T020000Z", "state": "refused", "delete": true, "cutoff": "2023-01-01T00:00:00Z"})
	f.send("GET /runs/20240328T020000Z", "").is(http.StatusOK, "Nothing was deleted.")
	f.record("run-20240329T020000Z", "run", object{"run": "20240329T020000Z", "state": "finished", "restore": runs.RestoreReport{
		Selection: "2020", Nodes: runs.RestoreCounts{Restored: 4321}, Conflicts: []runs.Unrestored{{Name: "Order 7", Reason: "its key is taken"}},
	}})
	f.send("GET /runs/20240329T020000Z", "").is(http.StatusOK, "Restore of 2020", "4,321", "needs a look", "Its key is taken")
	f.record("archival-agent", "", object{"next": "2099-01-02T02:00:00Z", "until": time.Now().Add(time.Hour)})
	f.send("GET /archive", "").is(http.StatusOK, "A run is in progress", "copying nodes", "25%", "for transaction-7", "2 Jan 2099, 02:00", `href="/runs/20240330T020000Z"`, "1,193", "4,321", "15 Dec 2020")
	f.send("GET /runs/20240330T020000Z", "").is(http.StatusOK, "Took 5 minutes", "1,200", runs.KeptByNewerData.Explain())
	f.send("GET /runs/20240331T020000Z", "").is(http.StatusOK, "copying nodes", `data-poll="/runs/20240331T020000Z"`)
}
