package ui

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/ui/auth"
)

func TestWhileElasticsearchIsDown(t *testing.T) {
	const unavailable = http.StatusServiceUnavailable
	direct := newFixture(t, withGeneratedToken).fill("Order")
	cookie := direct.logIn(must(direct.authority.Token(t.Context()))).String()
	proxy := testbed.Proxy(t, strings.TrimPrefix(direct.settings.Elasticsearch.URL[0], "http://"))
	proxyURL := "http://" + proxy.Addr

	// A site that has never read the token lets nobody in, and names no address.
	proxy.Refuse(true)
	f := direct.restart(func(settings *config.Config) { settings.Elasticsearch.URL = []string{proxyURL} })
	f.sendAnonymous("GET /healthz", "").is(unavailable, "Elasticsearch").lacks(proxy.Addr)
	f.sendAnonymous("GET /login?token=", "").is(unavailable, "Elasticsearch").lacks(proxy.Addr)
	f.sendAnonymous("GET /", "", "Cookie", cookie).is(unavailable, "Elasticsearch").lacks(proxy.Addr)
	f.sendAnonymous("GET /api/runs", "").is(http.StatusUnauthorized)

	// It recovers by itself. The cause of an agent's failure is also only for those who are logged in.
	proxy.Refuse(false)
	f.sendAnonymous("GET /", "", "Cookie", cookie).is(http.StatusOK)
	f.sendAnonymous("GET /healthz", "").is(http.StatusOK)
	f.Health = func(context.Context) error { return errors.New("no Docker at a private address") }
	f.sendAnonymous("GET /healthz", "").is(unavailable, "an agent").lacks("private")
	f.sendAnonymous("GET /healthz", "", "Cookie", cookie).is(unavailable, "private")

	// In the next outage a session that was read stays valid, and its visitor sees the cause.
	proxy.Refuse(true)
	proxy.Cut()
	time.Sleep(auth.SessionMaxAge)
	const cannotReach = "annot reach Elasticsearch" // A page begins it with a capital, and the API does not.
	for _, path := range []string{"/", "/new", "/archive", "/api/snapshots"} {
		f.sendAnonymous("GET "+path, "", "Cookie", cookie).is(unavailable, cannotReach+" at "+proxyURL)
	}
	f.sendAnonymous("POST /new", "name=typed&from=2020&to=2020&label=Order", "Cookie", cookie).
		is(unavailable, cannotReach, `value="typed"`, `value="Order" checked`)
	f.sendAnonymous("POST /logout", "", "Cookie", cookie).is(unavailable, "The session goes on")
}
