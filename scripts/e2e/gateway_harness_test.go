package e2e

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// basePath is where the proxy of docs/gateway.md has the page.
const basePath = "/coldgraph"

// A company is the proxy and the provider around a site. They are real in the slow tests, and otherwise stand-ins.
type company struct {
	publicURL string
	authority *testbed.Authority
	keys      testbed.KeyPair
	mock      *testbed.MockProvider // nil with Keycloak
}

// joinCompany gives the site a port behind a proxy with TLS and a path, and the company login.
func (s *site) joinCompany() *company {
	t := s.t
	listen := closedPort(t)
	upstream := s.reserveUIPort()
	c := &company{publicURL: "https://" + listen + basePath, authority: testbed.NewAuthority(t)}
	c.keys = c.authority.Issue(time.Hour)
	var oidc config.OIDC
	if testbed.Long() {
		testbed.Nginx(t, listen, c.keys, documentedLocation(t, upstream))
		oidc = testbed.Keycloak(t, c.publicURL+auth.CallbackPath)
	} else {
		startWebProxy(t, listen, upstream, c.keys)
		c.mock = testbed.NewMockProvider(t)
		oidc = c.mock.Settings
	}
	s.setEnv("COLDGRAPH_UI_PUBLIC_URL", c.publicURL)
	s.setEnv("COLDGRAPH_UI_OIDC_ISSUER", oidc.Issuer)
	s.setEnv("COLDGRAPH_UI_OIDC_CLIENT_ID", oidc.ClientID)
	s.setEnv("COLDGRAPH_UI_OIDC_CLIENT_SECRET", string(oidc.ClientSecret))
	s.setEnv("COLDGRAPH_UI_OIDC_ANALYSTS", testbed.AnalystsGroup)
	s.setEnv("COLDGRAPH_UI_OIDC_ADMINS", testbed.AdminsGroup)
	return c
}

// documentedLocation returns the manual's own settings for nginx, so that those are what is tested.
func documentedLocation(t *testing.T, upstream string) string {
	manual := readFile(t, "../../docs/gateway.md")
	block := regexp.MustCompile("(?s)```nginx\n(location .*?)```").FindStringSubmatch(manual)
	if block == nil {
		t.Fatal("docs/gateway.md has no location for nginx")
	}
	return strings.ReplaceAll(block[1], "http://127.0.0.1:8080", upstream)
}

// startWebProxy returns the URL of a proxy with TLS, which passes paths on as they are.
func startWebProxy(t *testing.T, listen, upstream string, keys testbed.KeyPair) string {
	upstreamURL, err := url.Parse(upstream)
	must(t, err)
	listener, err := net.Listen("tcp", listen)
	must(t, err)
	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstreamURL) }, ErrorLog: quiet}
	server := &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: proxy, ErrorLog: quiet},
		TLS:      &tls.Config{Certificates: []tls.Certificate{keys.Certificate}},
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

// logIn goes from coldgraph's login page through the provider.
func (c *company) logIn(page tab, name, group string) {
	page.t.Helper()
	if c.mock != nil {
		c.mock.Expect(name, group)
		page.submit("#company")
		return
	}
	page.submit("#company")
	page.enter("#username", name)
	page.enter("#password", testbed.KeycloakPassword)
	page.submit("#kc-login")
}

// openNeo4jBrowser clicks on a snapshot's row, and returns the tab that opens.
func openNeo4jBrowser(page tab, name string) tab {
	page.t.Helper()
	page.toFront()
	isNeo4jBrowser := func(info *target.Info) bool { return strings.Contains(info.URL, "/s/"+name+"/browser/") }
	opened := chromedp.WaitNewTarget(page.ctx, isNeo4jBrowser)
	page.click("#open-" + name)
	browser := newTab(page.t, page.ctx, chromedp.WithTargetID(<-opened))
	browser.toFront()
	return browser
}

func runInNeo4jBrowser(browser tab, query string) {
	browser.t.Helper()
	browser.toFront()
	browser.click("[data-testid=activeEditor] .view-lines")
	browser.do(devTools(input.InsertText, input.InsertTextParams{Text: query}))
	browser.click("[data-testid=editor-Run]")
}
