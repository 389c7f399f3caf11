package ui

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// validForm asks for the visits of the second quarter of 2020.
func validForm() url.Values {
	return url.Values{
		"name":      {"mine"},
		"from":      {"2020-Q2"},
		"to":        {"30 Jun 2020"},
		"retain":    {"36h"},
		"label":     {"Visit"},
		"neighbors": {"true"},
		"context":   {"linked"},
	}
}

func TestFormsWithoutJavaScript(t *testing.T) {
	inBerlin := func(settings *config.Config) { settings.Timezone = "Europe/Berlin" }
	f := newFixture(t, inBerlin).fill("Order", "Visit")
	f.storeSnapshot("taken", snapshot.Active, nil)

	checkRefusedForms(f)
	checkPresetsAndEstimates(f)
	checkAcceptedForms(f)
	checkButtons(f)
}

// checkRefusedForms requires that a refused form comes back as it was typed, with the error beside its field.
func checkRefusedForms(f *fixture) {
	cases := []struct {
		field, value, says string
		status             int
	}{
		{field: "name", value: "two words", says: "cannot name a snapshot", status: http.StatusBadRequest},
		{field: "name", value: "taken", says: "in use", status: http.StatusConflict},
		{field: "from", value: "03/04/2020", says: "ambiguous", status: http.StatusBadRequest},
		{field: "to", value: "2019", says: "is empty", status: http.StatusBadRequest},
		{field: "retain", value: "1000", says: "longer than the limit", status: http.StatusBadRequest},
	}
	for _, test := range cases {
		form := validForm()
		form.Set(test.field, test.value)
		page := f.send("POST /new", form.Encode()).
			is(test.status, `value="Visit" checked`, `name="neighbors" value="true" checked`, `value="linked" checked`).
			lacks(`value="Order" checked`)
		for _, field := range []string{"name", "from", "to", "retain"} {
			page.is(test.status, fmt.Sprintf(`name=%q value=%q`, field, form.Get(field)))
		}
		errorBesideField := regexp.MustCompile(`<p id="about-` + test.field + `" class="error"[^<]*` + test.says)
		if !errorBesideField.Match(page.Body.Bytes()) {
			f.t.Errorf("%s=%s: no error beside the field says %q", test.field, test.value, test.says)
		}
	}
	f.send("POST /new", "name=mine&all=true&label=Ordr").
		is(http.StatusBadRequest, `<p id="about-labels" class="error"`, "did you mean", `value="Ordr" checked`)
}

func checkPresetsAndEstimates(f *fixture) {
	f.send("GET /new?preset=2020-Q3&name=mine&retain=2", "").is(http.StatusOK,
		`value="2020-07-01"`, `value="2020-09-30"`, `value="mine"`, `value="2"`, `<dd id="estimated-nodes">6</dd>`)
	f.send("GET /new/estimate?"+validForm().Encode(), "").
		is(http.StatusOK, `data-from="2020-04-01" data-to="2020-06-30"`, `<dd id="estimated-nodes">3</dd>`)
	f.send("GET /new/estimate?from=2019&to=2019", "").is(http.StatusOK, "Nothing is archived")
	f.send("GET /new/estimate?from=2020-Q2&to=2020-Q2", "").is(http.StatusOK, "out of the range: AFTER 4.")

	const cutoff = "2020-12-20T00:00:00Z"
	rules := []object{{"label": "Order", "time": "at", "cutoff": cutoff}}
	f.storeRun("20240331T020000Z", object{
		"state": "finished", "cutoff": cutoff, "basis": object{"timezone": "Europe/Berlin", "rules": rules},
	})
	f.send("GET /new?from=2020-Q4&to=2020-Q4", "").is(http.StatusOK, "newer data, from 20 Dec 2020")
	f.send("GET /new/estimate?from=2020-Q3&to=2020-Q3", "").is(http.StatusOK).lacks("notice warning")
}

func checkAcceptedForms(f *fixture) {
	f.send("POST /new", validForm().Encode()).redirectsTo("/")
	f.send("GET /api/snapshots/mine", "").
		is(http.StatusOK, `"from":"2020-03-31T22:00:00Z"`, `"labels":["Visit"]`, `"neighbors":true`, `"retain":"36h"`).
		is(http.StatusOK, `"context":"linked"`)
	f.send("GET /", "").is(http.StatusOK, "Linked context only")
	f.send("POST /new", "name=everything&all=true&from=left+over").redirectsTo("/")
}

// checkButtons extends, terminates and rebuilds the active snapshot "taken".
func checkButtons(f *fixture) {
	// This comes from a stale page, on which the snapshot had failed, and so does nothing.
	f.send("POST /snapshots/taken/terminate", "ended=true").redirectsTo("/")

	f.send("POST /snapshots/taken/extend", "retain=3m").is(http.StatusBadRequest, `value="3m"`, "ambiguous")
	f.send("POST /snapshots/taken/extend", "retain=30").redirectsTo("/?extended=taken")
	f.send("GET /?extended=taken", "").is(http.StatusOK,
		"is kept until", "30 days", "bolt://localhost:7576", "secret-of-taken", `href="/s/taken/browser/"`)

	f.send("POST /snapshots/taken/terminate", "").redirectsTo("/")
	f.send("GET /?extended=taken", "").
		is(http.StatusOK, `data-name="taken" data-status="TERMINATED"`).
		lacks("secret-of-taken", "is kept until")

	f.send("POST /snapshots/taken/rebuild", "ended=true").redirectsTo("/")
	f.send("GET /", "").is(http.StatusOK, `data-name="taken" data-status="INPROGRESS"`, snapshot.WaitingForAgent)
}

func TestAFormShowsAllItsErrorsAtOnce(t *testing.T) {
	f := newFixture(t).fill("Order")
	page := f.send("POST /new", "name=two+words&from=soon&to=later&retain=1000").lacks("max_retain")
	for _, field := range []string{"name", "from", "to", "retain"} {
		page.is(http.StatusBadRequest, `<p id="about-`+field+`" class="error"`)
	}
}

func TestASuggestedNameFollowsTheDates(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.send("GET /new?preset=2020-Q3", "").is(http.StatusOK, `name="name" value="q3_2020"`)
	f.send("POST /new", "name=q3_2020&suggested=q3_2020&from=Q1+2020&to=Q1+2020").redirectsTo("/")
	f.send("GET /api/snapshots/q1_2020", "").is(http.StatusOK, `"to":"2020-04-01T00:00:00Z"`)
	f.send("POST /new", "name=typed&suggested=q3_2020&from=Q1+2020&to=Q1+2020").redirectsTo("/")
	f.send("GET /api/snapshots/typed", "").is(http.StatusOK)
}

func TestAskingAgainSaysSoAndExtends(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.storeSnapshot("q1", snapshot.Active, nil)
	for _, days := range []string{"60", "1"} { // The second does not shorten it.
		f.send("POST /new", "name=q1&from=2020-Q1&to=2020-Q1&retain="+days).redirectsTo("/?existed=q1")
		f.send("GET /?existed=q1", "").is(http.StatusOK, "q1 exists already", "60 days")
	}
}
