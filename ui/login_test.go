package ui

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// requestLines returns a request for each route.
func (f *fixture) requestLines() (lines []string) {
	values := strings.NewReplacer("{$}", "", "{name}", "q1", "{run}", "20240331T020000Z", "{file}", "live.js")
	for _, route := range f.routes() {
		if route.pattern == anythingElse {
			route.pattern = "GET /nowhere"
		}
		lines = append(lines, values.Replace(route.pattern))
	}
	return lines
}

func TestEveryRouteNeedsTheLogin(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.snapshot("q1", snapshot.Active, nil)
	name, tomorrow, yesterday := f.cookie("", 0).Name+"=", time.Now().Unix()+86400, time.Now().Unix()-86400
	open := []string{"GET /healthz", "GET /login", "POST /login", "GET /static/site.css", "GET /static/icon.svg"}
	for _, line := range f.requestLines() {
		if slices.Contains(open, line) {
			f.anonymous(line, "").is(http.StatusOK).lacks(f.Prefix)
			continue
		}
		for _, header := range [][]string{
			nil,
			{"Authorization", "Bearer "},
			{"Authorization", "Bearer " + testToken[1:]},
			{"Authorization", "Basic " + testToken},
			{"Cookie", name + testToken},
			{"Cookie", name + session("another token", strconv.FormatInt(tomorrow, 10))},
			{"Cookie", name + session(testToken, strconv.FormatInt(yesterday, 10))},
		} {
			f.anonymous(line, `{"name": "made", "all": true}`, header...).is(http.StatusUnauthorized).lacks(f.Prefix, "Order", "secret-of")
		}
		f.anonymous(line+"?token="+url.QueryEscape(testToken), "").is(http.StatusUnauthorized)
	}
	if left := decoded[[]snapshot.Snapshot](f.send("GET /api/snapshots", "")); len(left) != 1 || left[0].Status != snapshot.Active {
		t.Errorf("refused requests changed the snapshots to %+v", left)
	}
}

func TestLogin(t *testing.T) {
	f := newFixture(t)
	cookie := f.logIn("")
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure || cookie.Path != "/" || strings.Contains(cookie.Value, testToken) {
		t.Errorf("the cookie is %v", cookie)
	}
	page := f.anonymous("GET /", "", "Cookie", cookie.String()).is(http.StatusOK, "No snapshots yet")
	if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	f.anonymous("GET /api/runs", "", "Cookie", cookie.String()).is(http.StatusOK, "[]")
	f.restart(func(s *config.Config) { s.UI.Token = "changed" }).anonymous("GET /", "", "Cookie", cookie.String()).is(http.StatusUnauthorized)

	if wrong := f.anonymous("POST /login", "token=guess&next=/archive").is(http.StatusUnauthorized, "not this site’s token", `value="/archive"`); len(wrong.Result().Cookies()) > 0 {
		t.Error("a wrong token got a cookie")
	}
	f.anonymous("GET /new?from=2020-Q1", "").is(http.StatusUnauthorized, `name="next" value="/new?from=2020-Q1"`)
	link, _, _ := f.Login(t.Context(), "0.0.0.0:8080")
	for next, want := range map[string]string{"/new?from=2020-Q1": "/new?from=2020-Q1", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/"} {
		f.anonymous("POST /login", url.Values{"token": {link}, "next": {next}}.Encode()).leadsTo(want)
	}
	if gone := f.anonymous("POST /logout", "", "Cookie", cookie.String()).Result().Cookies(); len(gone) != 1 || gone[0].MaxAge >= 0 {
		t.Errorf("logging out sets %v", gone)
	}
}

func TestGeneratedTokenIsSharedAndKept(t *testing.T) {
	f := newFixture(t, generatedToken)
	tokens := make([]string, 4)
	var started sync.WaitGroup
	for i := range tokens {
		site := f.restart()
		started.Go(func() { tokens[i] = must(site.token(t.Context())) })
	}
	started.Wait()
	if len(slices.Compact(slices.Clone(tokens))) != 1 || len(tokens[0]) < 26 {
		t.Fatalf("processes that start together have the tokens %q", tokens)
	}
	f.restart().anonymous("GET /", "", "Cookie", f.logIn(tokens[0]).String()).is(http.StatusOK)
	f.anonymous("GET /login?token=", "").is(http.StatusUnauthorized)
	newFixture(t, generatedToken).anonymous("GET /login?token="+tokens[0], "").is(http.StatusUnauthorized)
}

func TestOtherOriginsChangeNothing(t *testing.T) {
	f := newFixture(t).fill("Order")
	f.snapshot("q1", snapshot.Active, nil)
	cookie := f.logIn("").String()
	for _, line := range f.requestLines() {
		if !strings.HasPrefix(line, "GET") {
			f.anonymous(line, "name=made&all=true", "Cookie", cookie, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden, "another site")
			f.anonymous(line, "name=made&all=true", "Cookie", cookie, "Sec-Fetch-Site", "same-site").is(http.StatusForbidden)
			f.anonymous(line, "name=made&all=true", "Cookie", cookie, "Origin", "http://localhost:7575").is(http.StatusForbidden)
		}
	}
	f.send("GET /api/snapshots", "").is(http.StatusOK, `"ACTIVE"`).lacks("made")
	f.anonymous("POST /snapshots/q1/terminate", "", "Cookie", cookie, "Origin", "http://localhost:8080").leadsTo("/")
}

func TestBehindAProxy(t *testing.T) {
	plain := newFixture(t).fill("Order")
	plain.snapshot("q1", snapshot.Active, nil)
	for _, base := range []string{"/tools/coldgraph", "/archive", "/snapshots"} {
		f := plain.restart(func(s *config.Config) { s.UI.PublicURL = "https://example.com" + base })
		if link, _, _ := f.Login(t.Context(), "127.0.0.1:8080"); !strings.HasPrefix(link, "https://example.com"+base+"/login?token=") {
			t.Errorf("the link is %s", link)
		}
		if cookie := f.logIn(""); !cookie.Secure || cookie.Path != base {
			t.Errorf("the cookie is %v", cookie)
		}
		for _, passed := range []string{base, ""} { // a proxy may take the path off, or not
			f.anonymous("GET "+passed+"/static/site.css", "").is(http.StatusOK, "color-scheme")
			f.anonymous("GET "+passed+"/api/runs", "").is(http.StatusUnauthorized, `{"error"`)
			f.send("POST "+passed+"/snapshots/q1/extend", "retain=1", "Origin", "https://example.com").leadsTo(base + "/?extended=q1")
			for path, title := range map[string]string{"/": "Snapshots", "/new": "New snapshot", "/archive": "Archive"} {
				page := f.send("GET "+passed+path, "").is(http.StatusOK, "<h1>"+title).Body.String()
				if strings.Count(page, `="/`) != strings.Count(page, `="`+base+"/") {
					t.Errorf("%s has a link outside %s", path, base)
				}
			}
		}
	}
}

func TestWhileElasticsearchIsDown(t *testing.T) {
	direct := newFixture(t, generatedToken).fill("Order")
	cookie := direct.logIn(must(direct.token(t.Context()))).String()
	proxy := testbed.Proxy(t, strings.TrimPrefix(direct.settings.Elasticsearch.URL[0], "http://"))
	proxy.Refuse(true)
	f := direct.restart(func(s *config.Config) { s.Elasticsearch.URL = []string{"http://" + proxy.Addr} })
	f.anonymous("GET /healthz", "").is(http.StatusServiceUnavailable, "Elasticsearch").lacks(proxy.Addr)
	f.anonymous("GET /login?token=", "").is(http.StatusServiceUnavailable, "Elasticsearch").lacks(proxy.Addr)
	f.anonymous("GET /", "", "Cookie", cookie).is(http.StatusServiceUnavailable, "Elasticsearch").lacks(proxy.Addr)
	f.anonymous("GET /api/runs", "").is(http.StatusUnauthorized)

	proxy.Refuse(false)
	f.anonymous("GET /", "", "Cookie", cookie).is(http.StatusOK)
	f.anonymous("GET /healthz", "").is(http.StatusOK)
	f.Health = func(context.Context) error { return errors.New("no Docker at a private address") }
	f.anonymous("GET /healthz", "").is(http.StatusServiceUnavailable, "an agent").lacks("private")
	f.anonymous("GET /healthz", "", "Cookie", cookie).is(http.StatusServiceUnavailable, "private")

	proxy.Refuse(true)
	proxy.Cut()
	f.generated.latest.Load().at = time.Time{}
	for _, path := range []string{"/", "/new", "/archive", "/api/snapshots"} {
		f.anonymous("GET "+path, "", "Cookie", cookie).is(http.StatusServiceUnavailable, "annot reach Elasticsearch at http://"+proxy.Addr)
	}
	f.anonymous("POST /new", "name=typed&from=2020&to=2020&label=Order", "Cookie", cookie).
		is(http.StatusServiceUnavailable, "annot reach Elasticsearch", `value="typed"`, `value="Order" checked`)
}
