package ui

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestTheCompanyLoginUsesPKCE(t *testing.T) {
	f := newCompanyFixture(t)
	f.sendAnonymous("GET /archive", "").is(http.StatusUnauthorized, "/login/company?next=%2Farchive")
	begun := f.sendAnonymous("GET /login/company", "").is(http.StatusSeeOther)
	asked := must(url.Parse(begun.Header().Get("Location"))).Query()
	if asked.Get("code_challenge_method") != "S256" || asked.Get("code_challenge") == "" {
		t.Errorf("the provider is asked with %v", asked)
	}

	for _, secret := range []string{"verifier", "nonce"} {
		callback, attempt := f.visitProvider("ann", testbed.AnalystsGroup)
		altered := strings.Replace(attempt, secret+"=", secret+"=x", 1)
		f.sendAnonymous(callback, "", "Cookie", altered).is(http.StatusServiceUnavailable, "does not work just now")
	}
	f.requireTrail()
}

func TestTheCompanyLoginRefuses(t *testing.T) {
	f := newCompanyFixture(t).fill("Order")

	callback, attempt := f.visitProvider("otto", "sales", testbed.AnalystsGroup+"-alumni")
	f.sendAnonymous(callback, "", "Cookie", attempt).is(http.StatusForbidden, "otto is in no group")

	// Someone who is sent another person's way back from the provider does not become that person.
	callback, attempt = f.visitProvider("ann", testbed.AnalystsGroup)
	f.sendAnonymous(callback, "").is(http.StatusBadRequest, "another browser")
	f.sendAnonymous(callback+"&error=access_denied&error_description=<b>No", "", "Cookie", attempt).
		is(http.StatusForbidden, "has refused: &lt;b&gt;No")

	f.provider.FastForward(-24 * time.Hour)
	callback, attempt = f.visitProvider("ann", testbed.AnalystsGroup)
	f.sendAnonymous(callback, "", "Cookie", attempt).is(http.StatusServiceUnavailable) // Its ID token has expired.
	f.requireTrail("otto login refused")

	f.check(f.provider.Shutdown())
	restarted := f.restart()
	restarted.sendAnonymous("GET /login/company", "").is(http.StatusServiceUnavailable).lacks(f.provider.Addr())
	restarted.sendAnonymous("GET /", "", "Cookie", restarted.logIn(testToken).String()).is(http.StatusOK)
}

func TestARoleFollowsTheSettings(t *testing.T) {
	f := newCompanyFixture(t)
	eve := f.logInAs("eve", "/"+testbed.AdminsGroup, testbed.AnalystsGroup)
	eve.send("GET /audit", "").is(http.StatusOK)

	demoted := f.restart(func(settings *config.Config) { settings.UI.OIDC.Admins = nil })
	eve.at(demoted).send("GET /audit", "").is(http.StatusForbidden)
	eve.at(demoted).send("GET /", "").is(http.StatusOK).lacks(`href="/audit"`)

	switchedOff := f.restart(func(settings *config.Config) { settings.UI.OIDC = config.OIDC{} })
	eve.at(switchedOff).send("GET /", "").is(http.StatusUnauthorized)
}

func TestAnAnalystChangesOnlyTheirOwnSnapshots(t *testing.T) {
	f := newCompanyFixture(t).fill("Order")
	ann := f.logInAs("ann", testbed.AnalystsGroup)
	bob := f.logInAs("bob", testbed.AnalystsGroup)
	const create = "POST /api/snapshots"
	ann.send(create, `{"name": "q1", "all": true}`).is(http.StatusAccepted, `"owner":"ann"`)
	ann.send("GET /", "").is(http.StatusOK, `id="ask-terminate-q1"`)
	bob.send("GET /", "").is(http.StatusOK, "<bdi>ann</bdi>").lacks(`id="ask-terminate-q1"`)

	bob.send(create, `{"name": "q1", "all": true}`).is(http.StatusAccepted, `"owner":"ann"`, `"existed":true`)
	bob.send(create, `{"name": "q1", "all": true, "retain": "30d"}`).refusedWith(http.StatusForbidden, "belongs to ann")
	bob.send(create, `{"name": "q2", "all": true, "retain": "1y"}`).is(http.StatusBadRequest).lacks("max_retain")
	ann.send("DELETE /api/snapshots/q1", "").is(http.StatusOK, `"ended_by":"ann"`, `"end_reason":"terminated"`)
	bob.send("GET /s/q1/browser/", "").is(http.StatusGone, "q1 has ended", "Create one like it").lacks(`id="rebuild"`)
	ann.send("GET /s/q1/browser/", "").is(http.StatusGone, `id="rebuild"`)
	f.requireTrail("ann login done", "bob login done", "ann create done q1", "bob create done q1",
		"bob create refused q1", "bob create refused q2", "ann terminate done q1")

	// A name may pass to a new employee, and a snapshot of the command line has no owner with an id.
	f.storeSnapshot("namesake", snapshot.Active, object{"owner": snapshot.Owner{Name: "ann", ID: "another"}})
	f.storeSnapshot("unowned", snapshot.Active, nil)
	ann.send("DELETE /api/snapshots/namesake", "").is(http.StatusForbidden)
	ann.send("DELETE /api/snapshots/unowned", "").refusedWith(http.StatusForbidden, "belongs to the admins")
}
