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
	"github.com/coldgraph/coldgraph/ui/auth"
)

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

	other := f.restart()
	other.sendAnonymous("GET /", "", "Cookie", cookie.String()).is(http.StatusOK)
	secondSession := f.logIn(testToken)
	loggedOut := f.sendAnonymous("POST /logout", "", "Cookie", cookie.String()).Result().Cookies()
	if len(loggedOut) != 1 || loggedOut[0].MaxAge >= 0 {
		t.Errorf("logging out sets %v", loggedOut)
	}
	f.sendAnonymous("GET /", "", "Cookie", cookie.String()).is(http.StatusUnauthorized)
	time.Sleep(auth.SessionMaxAge)
	other.sendAnonymous("GET /", "", "Cookie", cookie.String()).is(http.StatusUnauthorized)
	f.sendAnonymous("GET /", "", "Cookie", secondSession.String()).is(http.StatusOK)
	f.requireTrail("token login done", "login refused", "token login done", "token logout done")
}

func TestALoginLeadsOnOnlyToTheSitesOwnPages(t *testing.T) {
	f := newFixture(t)
	f.sendAnonymous("GET /new?from=2020-Q1", "").is(http.StatusUnauthorized, `name="next" value="/new?from=2020-Q1"`)

	loginURL, _, err := f.Login(t.Context())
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
		started.Go(func() { tokens[i] = must(site.authority.Token(t.Context())) })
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

func TestStrangersCannotFillTheAccessLog(t *testing.T) {
	const attempts = 3 * refusedLoginsAtOnce
	f := newFixture(t).fill("Order")
	f.strangers.SetLimit(0) // The limit then does not depend on how long the test takes.
	for range attempts {
		f.sendAnonymous("POST /login", "token=guess").is(http.StatusUnauthorized)
	}
	if entries := len(f.trail()); entries != refusedLoginsAtOnce {
		t.Errorf("the access log has %d entries", entries)
	}
}
