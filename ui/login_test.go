package ui

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// requestLines returns a request for each route.
func (f *fixture) requestLines() []string {
	wildcards := strings.NewReplacer("{$}", "", "{name}", "q1", "{run}", "20240331T020000Z", "{file}", "live.js")
	var lines []string
	for _, route := range f.routes() {
		if route.pattern == fallbackPattern {
			route.pattern = "GET /nowhere"
		}
		lines = append(lines, wildcards.Replace(route.pattern))
	}
	return lines
}

func TestEveryRouteNeedsTheLogin(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.storeSnapshot("q1", snapshot.Active, nil)
	public := []string{"GET /healthz", "GET /login", "POST /login", "GET /static/site.css", "GET /static/icon.svg"}
	tomorrow := time.Now().Add(24 * time.Hour)
	yesterday := time.Now().Add(-24 * time.Hour)
	badLogins := [][]string{
		nil,
		{"Authorization", "Bearer "},
		{"Authorization", "Bearer " + testToken[1:]},
		{"Authorization", "Basic " + testToken},
		{"Cookie", f.cookieName() + "=" + testToken},
		{"Cookie", f.cookieName() + "=" + newSession("another token", tomorrow)},
		{"Cookie", f.cookieName() + "=" + newSession(testToken, yesterday)},
	}
	for _, line := range f.requestLines() {
		if slices.Contains(public, line) {
			f.sendAnonymous(line, "").is(http.StatusOK).lacks(f.Prefix)
			continue
		}
		for _, header := range badLogins {
			f.sendAnonymous(line, `{"name": "made", "all": true}`, header...).
				is(http.StatusUnauthorized).
				lacks(f.Prefix, "Order", "secret-of")
		}
		f.sendAnonymous(line+"?token="+url.QueryEscape(testToken), "").is(http.StatusUnauthorized)
	}
	left := decoded[[]snapshot.Snapshot](f.send("GET /api/snapshots", ""))
	if len(left) != 1 || left[0].Status != snapshot.Active {
		t.Errorf("refused requests changed the snapshots to %+v", left)
	}
}

func TestLogin(t *testing.T) {
	f := newFixture(t)
	cookie := f.logIn(testToken)
	rightFlags := cookie.HttpOnly && cookie.SameSite == http.SameSiteLaxMode && !cookie.Secure
	if !rightFlags || cookie.Path != "/" || strings.Contains(cookie.Value, testToken) {
		t.Errorf("the cookie is %v", cookie)
	}
	page := f.sendAnonymous("GET /", "", "Cookie", cookie.String()).is(http.StatusOK, "No snapshots yet")
	policy := page.Header().Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	f.sendAnonymous("GET /api/runs", "", "Cookie", cookie.String()).is(http.StatusOK, "[]")

	newToken := f.restart(func(settings *config.Config) { settings.UI.Token = "changed" })
	newToken.sendAnonymous("GET /", "", "Cookie", cookie.String()).is(http.StatusUnauthorized)

	wrong := f.sendAnonymous("POST /login", "token=guess&next=/archive").
		is(http.StatusUnauthorized, "not this site’s token", `value="/archive"`)
	if len(wrong.Result().Cookies()) > 0 {
		t.Error("a wrong token got a cookie")
	}

	loggedOut := f.sendAnonymous("POST /logout", "", "Cookie", cookie.String()).Result().Cookies()
	if len(loggedOut) != 1 || loggedOut[0].MaxAge >= 0 {
		t.Errorf("logging out sets %v", loggedOut)
	}
}

func TestALoginLeadsOnOnlyToTheSitesOwnPages(t *testing.T) {
	f := newFixture(t)
	f.sendAnonymous("GET /new?from=2020-Q1", "").is(http.StatusUnauthorized, `name="next" value="/new?from=2020-Q1"`)

	loginURL, _, err := f.Login(t.Context(), "0.0.0.0:8080")
	f.check(err)
	redirects := map[string]string{
		"/new?from=2020-Q1":     "/new?from=2020-Q1",
		"//other.example":       "/",
		`/\other.example`:       "/",
		"https://other.example": "/",
	}
	for next, want := range redirects {
		form := url.Values{"token": {loginURL}, "next": {next}}
		f.sendAnonymous("POST /login", form.Encode()).redirectsTo(want)
	}
}

func TestGeneratedTokenIsSharedAndKept(t *testing.T) {
	const minTokenLength = 26
	f := newFixture(t, withGeneratedToken)
	tokens := make([]string, 4)
	var started sync.WaitGroup
	for i := range tokens {
		site := f.restart()
		started.Go(func() { tokens[i] = must(site.token(t.Context())) })
	}
	started.Wait()
	distinct := slices.Compact(slices.Clone(tokens))
	token := tokens[0]
	if len(distinct) != 1 || len(token) < minTokenLength {
		t.Fatalf("processes that start together have the tokens %q", tokens)
	}

	f.restart().sendAnonymous("GET /", "", "Cookie", f.logIn(token).String()).is(http.StatusOK)
	f.sendAnonymous("GET /login?token=", "").is(http.StatusUnauthorized)

	otherArchive := newFixture(t, withGeneratedToken)
	otherArchive.sendAnonymous("GET /login?token="+token, "").is(http.StatusUnauthorized)
}

func TestOtherOriginsChangeNothing(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.storeSnapshot("q1", snapshot.Active, nil)
	cookie := f.logIn(testToken).String()
	const form = "name=made&all=true"
	for _, line := range f.requestLines() {
		if strings.HasPrefix(line, "GET") {
			continue
		}
		f.sendAnonymous(line, form, "Cookie", cookie, "Sec-Fetch-Site", "cross-site").
			is(http.StatusForbidden, "another site")
		f.sendAnonymous(line, form, "Cookie", cookie, "Sec-Fetch-Site", "same-site").is(http.StatusForbidden)
		f.sendAnonymous(line, form, "Cookie", cookie, "Origin", "http://localhost:7575").is(http.StatusForbidden)
	}
	f.send("GET /api/snapshots", "").is(http.StatusOK, `"ACTIVE"`).lacks("made")

	const ownOrigin = "http://localhost:8080"
	f.sendAnonymous("POST /snapshots/q1/terminate", "", "Cookie", cookie, "Origin", ownOrigin).redirectsTo("/")
}
