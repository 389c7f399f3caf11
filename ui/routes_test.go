package ui

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// An expectation is a request to a route, with the status that each kind of visitor gets.
type expectation struct {
	body string
	// The owner is the analyst who has created the snapshot q1. The token gets what an admin does.
	nobody, analyst, owner, admin int
}

func forAnyone(status int) expectation {
	return expectation{nobody: status, analyst: status, owner: status, admin: status}
}

func forLoggedIn(status int) expectation {
	return expectation{nobody: http.StatusUnauthorized, analyst: status, owner: status, admin: status}
}

func forOwner(status int) expectation {
	return expectation{nobody: http.StatusUnauthorized, analyst: http.StatusForbidden, owner: status, admin: status}
}

func forAdmins(status int) expectation {
	const forbidden = http.StatusForbidden
	return expectation{nobody: http.StatusUnauthorized, analyst: forbidden, owner: forbidden, admin: status}
}

func (e expectation) with(body string) expectation {
	e.body = body
	return e
}

// expectations has every route, by its pattern.
var expectations = map[string]expectation{
	"GET /healthz":         forAnyone(http.StatusOK),
	"GET /login":           forAnyone(http.StatusOK),
	"POST /login":          forAnyone(http.StatusUnauthorized).with("token=guess"),
	"GET /login/company":   forAnyone(http.StatusSeeOther),
	"GET /login/callback":  forAnyone(http.StatusBadRequest),
	"GET /static/site.css": forAnyone(http.StatusOK),
	"GET /static/icon.svg": forAnyone(http.StatusOK),
	"GET /static/{file}":   forLoggedIn(http.StatusOK),
	"POST /logout":         forLoggedIn(http.StatusSeeOther),

	"GET /{$}":                         forLoggedIn(http.StatusOK),
	"GET /new":                         forLoggedIn(http.StatusOK),
	"POST /new":                        forLoggedIn(http.StatusSeeOther).with("name=made&all=true"),
	"GET /new/estimate":                forLoggedIn(http.StatusOK),
	"POST /new/estimate":               forLoggedIn(http.StatusOK).with("all=true"),
	"POST /new/update":                 forLoggedIn(http.StatusOK).with("all=true"),
	"POST /snapshots/{name}/extend":    forOwner(http.StatusSeeOther).with("retain=30"),
	"POST /snapshots/{name}/rebuild":   forOwner(http.StatusSeeOther),
	"POST /snapshots/{name}/terminate": forOwner(http.StatusSeeOther),
	"POST /snapshots/{name}/access":    forLoggedIn(http.StatusOK),
	"GET /archive":                     forLoggedIn(http.StatusOK),
	"GET /runs/{run}":                  forLoggedIn(http.StatusOK),
	"GET /audit":                       forAdmins(http.StatusOK),

	"GET /s/{name}":             forLoggedIn(http.StatusSeeOther),
	"GET /s/{name}/{$}":         forLoggedIn(http.StatusSeeOther),
	"GET /s/{name}/browser":     forLoggedIn(http.StatusSeeOther),
	"GET /s/{name}/browser/{$}": forLoggedIn(http.StatusOK),
	// No login stands in for the ticket.
	"GET /s/{name}/files/{ticket}/{file...}": forAnyone(http.StatusUnauthorized),

	"GET /api/snapshots":                 forLoggedIn(http.StatusOK),
	"POST /api/snapshots":                forLoggedIn(http.StatusAccepted).with(`{"name": "made", "all": true}`),
	"GET /api/snapshots/{name}":          forLoggedIn(http.StatusOK),
	"DELETE /api/snapshots/{name}":       forOwner(http.StatusOK),
	"POST /api/snapshots/{name}/extend":  forOwner(http.StatusOK).with(`{"retain": "30d"}`),
	"POST /api/snapshots/{name}/rebuild": forOwner(http.StatusAccepted),
	"POST /api/snapshots/{name}/access":  forLoggedIn(http.StatusOK),
	"GET /api/estimate":                  forLoggedIn(http.StatusBadRequest), // It has no range.
	"POST /api/estimate":                 forLoggedIn(http.StatusOK).with(`{"all": true}`),
	"GET /api/coverage":                  forLoggedIn(http.StatusOK),
	"GET /api/runs":                      forLoggedIn(http.StatusOK),
	"GET /api/audit":                     forAdmins(http.StatusOK),
	"GET /metrics":                       forAdmins(http.StatusOK),

	fallbackPattern: forLoggedIn(http.StatusNotFound),
}

const exampleRun = "20240331T020000Z"

var wildcards = strings.NewReplacer("{$}", "", "{name}", "q1", "{run}", exampleRun,
	"{file}", "live.js", "{ticket}", "guess", "{file...}", "main.js")

func (r route) requestLine() string {
	if r.pattern == fallbackPattern {
		return "GET /nowhere"
	}
	return wildcards.Replace(r.pattern)
}

func TestEveryRouteAsEachRoleAndAsNobody(t *testing.T) {
	f := newCompanyFixture(t).fill("Order")
	f.storeRun(exampleRun, object{})
	annsSnapshot := ownedBy("ann")
	annsSnapshot["place"] = placeAt(snapshot.Address{HTTP: startBrowserStandIn(t), Bolt: "127.0.0.1:1"})
	f.storeSnapshot("q1", snapshot.Active, annsSnapshot)
	owner := f.logInAs("ann", testbed.AnalystsGroup)
	analyst := f.logInAs("bob", testbed.AnalystsGroup)
	admin := f.logInAs("eve", testbed.AdminsGroup)

	for _, route := range routesWithLogoutLast(f) {
		want, isExpected := expectations[route.pattern]
		if !isExpected {
			t.Fatalf("nothing says who may use %s", route.pattern)
		}
		line := route.requestLine()
		f.sendAnonymous(line, want.body).is(want.nobody).lacks(f.Prefix+"<", "Order", "secret-of")
		analyst.send(line, want.body).is(want.analyst).lacks("secret-of")
		owner.send("GET /api/snapshots/q1", "").is(http.StatusOK, `"status":"ACTIVE"`, `"retain":"7d"`)
		send := func(v visitor, status int) response {
			answer := v.send(line, want.body).is(status)
			if want.analyst != want.owner { // The request has changed the snapshot.
				f.storeSnapshot("q1", snapshot.Active, annsSnapshot)
			}
			return answer
		}
		send(owner, want.owner).lacks("secret-of")
		send(admin, want.admin)
		send(f.tokenHolder(), want.admin)
	}
}

func routesWithLogoutLast(f *fixture) []route {
	routes := f.routes()
	at := slices.IndexFunc(routes, func(r route) bool { return r.pattern == "POST /logout" })
	return slices.Concat(routes[:at], routes[at+1:], routes[at:at+1])
}

func TestNoRouteTakesAFalseLogin(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.storeSnapshot("q1", snapshot.Active, nil)
	f.strangers.SetBurst(0)
	ended := f.logIn(testToken).String()
	f.sendAnonymous("POST /logout", "", "Cookie", ended).redirectsTo("/login")
	underOtherToken := f.restart(func(settings *config.Config) { settings.UI.Token = "other" }).logIn("other")
	session, _, _ := strings.Cut(f.logIn(testToken).Value, ".")
	ticket := f.tokenHolder().access("q1").Password
	falseLogins := [][]string{
		{"Authorization", "Bearer "},
		{"Authorization", "Bearer " + testToken[1:]},
		{"Authorization", "Bearer " + ticket},
		{"Authorization", "Basic " + testToken},
		{"Cookie", f.cookieName() + "=" + testToken},
		{"Cookie", f.cookieName() + "=" + ticket},
		{"Cookie", f.cookieName() + "=" + session},
		{"Cookie", underOtherToken.String()},
		{"Cookie", ended},
	}
	for _, route := range f.routes() {
		if route.open == toAnyone {
			continue
		}
		for _, header := range falseLogins {
			f.sendAnonymous(route.requestLine(), expectations[route.pattern].body, header...).
				is(http.StatusUnauthorized).
				lacks(f.Prefix, "Order", "secret-of")
		}
		f.sendAnonymous(route.requestLine()+"?token="+url.QueryEscape(testToken), "").is(http.StatusUnauthorized)
	}
	f.send("GET /api/snapshots", "").is(http.StatusOK, `"ACTIVE"`).lacks("made")
}

func TestOtherOriginsChangeNothing(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.storeSnapshot("q1", snapshot.Active, nil)
	cookie := f.logIn(testToken).String()
	const form = "name=made&all=true"
	for _, route := range f.routes() {
		line := route.requestLine()
		if strings.HasPrefix(line, "GET") {
			continue
		}
		f.sendAnonymous(line, form, "Cookie", cookie, "Sec-Fetch-Site", "cross-site").
			is(http.StatusForbidden, "another site")
		f.sendAnonymous(line, form, "Cookie", cookie, "Sec-Fetch-Site", "same-site").is(http.StatusForbidden)
		f.sendAnonymous(line, form, "Cookie", cookie, "Origin", "http://localhost:7575").is(http.StatusForbidden)
		f.sendAnonymous(line, form, "Cookie", cookie, "Origin", "null").is(http.StatusForbidden) // Neo4j Browser's
	}
	f.send("GET /api/snapshots", "").is(http.StatusOK, `"ACTIVE"`).lacks("made")

	const ownOrigin = "http://localhost:8080"
	f.sendAnonymous("POST /snapshots/q1/terminate", "", "Cookie", cookie, "Origin", ownOrigin).redirectsTo("/")
}
