package ui

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/agents/scheduler/heartbeat"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	f := newFixture(t)
	f.send("GET /", "").is(http.StatusOK, "No snapshots yet", "No transfer agent is running")
	f.send("GET /new", "").is(http.StatusOK, "Nothing is archived yet").lacks("Create snapshot")
	f.send("GET /archive", "").is(http.StatusOK, "Nothing is archived yet", "No run is scheduled")
	f.send("GET /runs/20240331T020000Z", "").is(http.StatusNotFound, "has no run")

	f.fill("Order")
	f.send("GET /new", "").is(http.StatusOK, "Create snapshot", "No transfer agent is running")

	f.storeTransferAgent("Docker is down")
	f.send("GET /new", "").is(http.StatusOK, "cannot work", "Docker is down")
	f.storeTransferAgent("")
	f.send("GET /", "").is(http.StatusOK).lacks("transfer agent")
}

func TestDataStaysText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	f := newFixture(t).fill(markup)
	f.storeSnapshot("failed", snapshot.Failed, object{"error": markup + " `coldgraph " + markup + "`"})
	f.storeSnapshot("old", snapshot.Failed, object{"error": markup, "requested": time.Now().AddDate(0, -1, 0)})
	f.storeSnapshot("active", snapshot.Active, object{
		"warnings": []string{markup},
		"password": markup,
		"query":    object{"all": true, "labels": []string{markup}},
	})
	f.storeTransferAgent(markup)
	f.storeRun("20240331T020000Z", object{
		"state":    "refused",
		"error":    markup,
		"labels":   object{markup: object{"due": 1}},
		"problems": []runs.Problem{{Reason: runs.Unreadable, Kind: format.KindNode, Name: markup, Detail: markup}},
	})

	typed := url.QueryEscape(`"'>` + markup)
	paths := []string{
		"/",
		"/?search=" + typed,
		"/new",
		"/new?name=" + typed + "&label=" + typed,
		"/new/estimate?to=2020&from=" + typed,
		"/archive",
		"/runs/20240331T020000Z",
		"/runs/" + url.PathEscape(markup),
		"/" + url.PathEscape(markup),
	}
	const unsafeValue = "ZgotmplZ" // what html/template writes for a value that it will not insert
	forbiddenByPolicy := regexp.MustCompile(`<script>|<style| style=|<[^<>"]* on[a-z]+=|src="[a-z]+:`)
	for _, path := range paths {
		page := f.send("GET "+path, "").lacks("<img src=x", unsafeValue).Body.String()
		if !strings.Contains(html.UnescapeString(page), markup) {
			t.Errorf("%s does not show the text as typed", path)
		}
		if found := forbiddenByPolicy.FindString(page); found != "" {
			t.Errorf("%s has %s, which the policy forbids", path, found)
		}
	}
}

func TestFiveHundredPastSnapshots(t *testing.T) {
	const maxPageBytes = 30 << 10
	f := newFixture(t).fill("Order")
	f.storePastSnapshots(500)
	f.storeSnapshot("ancient", snapshot.Active, object{"requested": time.Now().AddDate(-5, 0, 0)})

	first := f.send("GET /", "").
		is(http.StatusOK, `id="snapshot-ancient"`, ">old_0<", "1 to 15 of 500").
		lacks(">old_15<")
	if first.Body.Len() > maxPageBytes {
		t.Errorf("the page has %d bytes", first.Body.Len())
	}
	f.send("GET /?page=999", "").is(http.StatusOK, ">old_499<", "496 to 500 of 500")
	f.send("GET /?search=OLD_49&page=-1", "").is(http.StatusOK, ">old_49<", ">old_499<").lacks(">old_0<")
	f.send("GET /?search=none", "").is(http.StatusOK, "No past snapshot matches")
}

func TestRunsAndReports(t *testing.T) {
	const (
		refused  = "20240328T020000Z"
		restored = "20240329T020000Z"
		finished = "20240330T020000Z"
		running  = "20240331T020000Z"
	)
	f := newFixture(t).fill("Order")
	f.storeRun(refused, object{"state": "refused", "delete": true, "cutoff": "2023-01-01T00:00:00Z"})
	f.storeRun(restored, object{
		"state": "finished",
		"restore": runs.RestoreReport{
			Selection:    "2020",
			Nodes:        runs.RestoreCounts{Restored: 4321, Conflicts: 20},
			BroughtAlong: 17,
			Conflicts:    []runs.Unrestored{{Name: "Order 7", Reason: "its key is taken"}},
		},
	})
	f.storeRun(finished, object{
		"state":        "finished",
		"delete":       true,
		"started":      "2024-03-30T02:00:00Z",
		"finished":     "2024-03-30T02:05:00Z",
		"nodes":        object{"due": 1200, "deleted": 1193, "kept": 7},
		"labels":       object{"Order": object{"due": 1200}},
		"kept_reasons": object{"newer_links": 7},
		"side_effects": object{
			"lost_relationships": object{"Shop": object{"SOLD": 5432}},
			"isolated_nodes":     object{"Shop": 6543},
		},
		"whole_context": true,
		"context":       object{"nodes": 8765, "labels": object{"Customer": 8765}},
		"replaced":      object{"Device": 2},
		"basis":         object{"leave_out": []string{"Token"}},
	})
	// The report of a run in progress is kept in the control record, beside the lease.
	progress := object{"phase": "copying nodes", "done": 1, "total": 4, "waiting": "for transaction-7"}
	f.storeRecord("control", "", object{
		"holder":  "someone",
		"term":    time.Hour,
		"renewed": time.Now(),
		"run":     object{"report": object{"run": running, "state": "running", "progress": progress}},
	})
	f.storeRecord("archival-agent", "", object{"next": "2099-01-02T02:00:00Z", "until": time.Now().Add(time.Hour)})

	f.send("GET /runs/"+refused, "").is(http.StatusOK, "Nothing was deleted.")
	f.send("GET /runs/"+restored, "").is(http.StatusOK, "Restore of 2020", "4,321", "needs a look", "Its key is taken",
		"relationships: 17", "20 nodes", "only examples")
	f.send("GET /runs/"+finished, "").is(http.StatusOK, "Took 5 minutes", "1,200", runs.KeptByNewerData.Explain(),
		"7 entities", "SOLD</bdi> 5,432", "6,543",
		"Customer", "8,765", "Device</bdi>: 2 may now be in the archive twice", "<bdi>Token</bdi>")
	f.send("GET /runs/"+running, "").is(http.StatusOK, "copying nodes", `data-poll="/runs/`+running+`"`)
	f.send("GET /archive", "").is(http.StatusOK,
		"A run is in progress", "copying nodes", "25%", "for transaction-7",
		"2 Jan 2099, 02:00", // the next run
		`href="/runs/`+finished+`"`, "1,193", "4,321",
		"Customer", "8,765", // the context
		"15 Dec 2020") // the newest node
}

func TestAnArchivalAgentThatIsDown(t *testing.T) {
	f := newFixture(t).fill("Order")
	seen := time.Date(2024, time.March, 30, 2, 5, 0, 0, time.UTC)
	f.storeRecord("archival-agent", "", heartbeat.Record{
		Next: time.Now().Add(time.Hour), Problem: "Neo4j refused the login", Seen: seen, Until: seen.Add(time.Minute),
	})
	f.send("GET /archive", "").
		is(http.StatusOK, "The archival agent is down", "30 Mar 2024, 02:05", "Neo4j refused the login").
		lacks("Set a cutoff", "Next run")
}

func TestATerminatedSnapshotThatStillRuns(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.storeSnapshot("q1", snapshot.Active, nil)
	f.send("DELETE /api/snapshots/q1", "").is(http.StatusOK, `"still_runs":true`)
	f.send("GET /", "").is(http.StatusOK, ">Stopping<", "Its server still runs", "its published ports answer")
	f.send("POST /api/snapshots/q1/access", "").refusedWith(http.StatusConflict, "is terminated")
}

func TestPastSnapshotsSayWhenAndWhyTheyEnded(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.storeSnapshot("spring", snapshot.Active, object{"expires": "2024-03-30T02:05:00Z", "place": object{}})
	f.send("GET /api/snapshots/spring", "").
		is(http.StatusOK, `"ended":"2024-03-30T02:05:00Z"`, `"end_reason":"expired"`)
	f.send("GET /s/spring", "").is(http.StatusGone, "It expired on 30 Mar 2024, 02:05")

	f.send("POST /new", "name=spring&from=2020-Q2&to=2020-Q2").redirectsTo("/")
	f.send("GET /s/spring", "").is(http.StatusServiceUnavailable, "spring is being built")
	for _, search := range []string{"", "2020-Q1", "Q1+2020", "2020-02", "expired"} {
		f.send("GET /?search="+search, "").
			is(http.StatusOK, ">Expired<", "30 Mar 2024, 02:05", "The name was used again", "Create again")
	}
	f.send("GET /?search=2020-Q2", "").is(http.StatusOK, "No past snapshot matches")
}
