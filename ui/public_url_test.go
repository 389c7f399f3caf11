package ui

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const publicOrigin = "https://example.com"

func TestBehindAProxy(t *testing.T) {
	direct := newFixture(t).fill("Order")
	direct.storeSnapshot("q1", snapshot.Active, nil)
	// The last two base paths are also how routes begin.
	for _, base := range []string{"/tools/coldgraph", "/archive", "/snapshots"} {
		f := direct.restart(func(settings *config.Config) { settings.UI.PublicURL = publicOrigin + base })
		loginURL, _, err := f.Login(t.Context())
		f.check(err)
		if !strings.HasPrefix(loginURL, publicOrigin+base+"/login?token=") {
			t.Errorf("the login URL is %s", loginURL)
		}
		if cookie := f.logIn(testToken); !cookie.Secure || cookie.Path != base {
			t.Errorf("the cookie is %v", cookie)
		}
		checkProxiedRequests(f, base, base)
		checkProxiedRequests(f, base, "") // from a proxy that strips the base path
	}
}

// checkProxiedRequests sends requests whose paths begin with prefix, and requires answers that stay under base.
func checkProxiedRequests(f *fixture, base, prefix string) {
	f.sendAnonymous("GET "+prefix+"/static/site.css", "").is(http.StatusOK, "color-scheme")
	f.sendAnonymous("GET "+prefix+"/api/runs", "").is(http.StatusUnauthorized, `{"error"`)
	f.send("POST "+prefix+"/snapshots/q1/extend", "retain=1", "Origin", publicOrigin).
		redirectsTo(base + "/?extended=q1")
	f.send("GET "+prefix+"//archive", "").is(http.StatusOK, "<h1>Archive")
	f.send("GET "+prefix+"/s/q1", "").redirectsTo(base + "/s/q1/browser/")
	for path, title := range map[string]string{"/": "Snapshots", "/new": "New snapshot", "/archive": "Archive"} {
		page := f.send("GET "+prefix+path, "").is(http.StatusOK, "<h1>"+title).Body.String()
		allPaths := strings.Count(page, `="/`)
		pathsUnderBase := strings.Count(page, `="`+base+"/")
		if allPaths != pathsUnderBase {
			f.t.Errorf("%s refers to a path outside %s", path, base)
		}
	}
}
