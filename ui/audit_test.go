package ui

import (
	"html"
	"net/http"
	"regexp"
	"testing"

	"github.com/coldgraph/coldgraph/archival/audit"
)

func TestReadingTheAccessLog(t *testing.T) {
	f := newFixture(t).fill("Order")
	for _, entry := range []audit.Entry{
		{Caller: audit.Caller{User: "ann"}, Action: audit.Login, Detail: "first"},
		{Caller: audit.Caller{User: "ann"}, Action: audit.Query, Snapshot: "q1", Detail: "second"},
		{Caller: audit.Caller{User: "<b>bob"}, Action: audit.Query, Snapshot: "q2", Detail: "third", Query: "<i>"},
		{Caller: audit.Caller{User: "ann"}, Action: audit.Poll, Detail: "fourth"},
	} {
		f.check(audit.Write(t.Context(), f.archive, entry))
	}
	for query, want := range map[string]string{
		"":                      "third second first ",
		"since=1h&limit=2":      "third second ",
		"user=ann":              "second first ",
		"user=an":               "",
		"snapshot=q2":           "third ",
		"user=ann&action=query": "second ",
		"action=poll":           "fourth ",
		"before=2020":           "",
	} {
		got := ""
		for _, entry := range decoded[[]audit.Entry](f.send("GET /api/audit?"+query, "").is(http.StatusOK)) {
			got += entry.Detail + " "
		}
		if got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}

	newest := f.send("GET /audit?limit=2", "").is(http.StatusOK, "&lt;b&gt;bob", "second").lacks("<i>", ">first<")
	older := regexp.MustCompile(`href="(/audit\?before=[^"]*)"`).FindStringSubmatch(newest.Body.String())
	f.send("GET "+html.UnescapeString(older[1]), "").is(http.StatusOK, "first").lacks("second")

	f.send("GET /audit?since=soon", "").is(http.StatusBadRequest, `value="soon"`)
	for _, field := range []string{"since", "before", "action", "limit", "users"} {
		f.send("GET /api/audit?"+field+"=wrong", "").is(http.StatusBadRequest, `"field":"`+field+`"`)
	}
}

func TestAskingForASubjectIsLoggedWithoutItsKey(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.send("POST /api/estimate", `{"all": true}`).is(http.StatusOK)
	f.send("POST /api/estimate", `{"subject": ["Order:buyer=Ada"]}`).is(http.StatusBadRequest)
	f.send("POST /new/estimate", "subject=Order:buyer%3DAda").is(http.StatusOK)
	f.requireTrail("token find refused", "token find refused")
	f.send("GET /api/audit", "").lacks("Ada")
}
