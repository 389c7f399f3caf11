package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// Neo4j Browser is fetched from the snapshot's own server, and shown under the page's address. Its scripts must not act
// for the visitor there, so everything is sent with the policy "sandbox". A browser then gives it an origin of its own,
// which can read nothing of the page's, and whose changes the page refuses as those of another site.
const sandbox = "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-popups " +
	"allow-popups-to-escape-sandbox"

const (
	maxPageBytes = 1 << 20
	// filesTicketLife is a whole number of days, so that the files keep their address, and stay in a browser's cache.
	filesTicketLife = 24 * time.Hour
)

// classicPage matches the page of the classic Neo4j Browser, which is the one that browser.js knows how to log in.
var classicPage = regexp.MustCompile(`(?s)<head>.*<div id="mount">`)

// ErrUnknownBrowser says that a snapshot's image has no Neo4j Browser, or one that is not the classic one.
var ErrUnknownBrowser = errors.New("its image has no Neo4j Browser that the gateway can log in; " +
	"connect a driver, or have it rebuilt on Neo4j 5.26")

//go:embed browser.js
var browserScript string

// browserSetup is what browser.js is called with.
type browserSetup struct {
	SocketPath string `json:"socketPath"`
	User       string `json:"user"`
	Password   string `json:"password"`
	FirstQuery string `json:"firstQuery"`
	Title      string `json:"title"`
}

func newFileClient() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second}, // It uses no proxy.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// A BrowserPage is the page of Neo4j Browser, with one person's login in it.
type BrowserPage struct {
	html  []byte
	nonce string // of the script that was added
}

// OpenBrowser returns the page for an active snapshot.
func (g *Gateway) OpenBrowser(ctx context.Context, person auth.Person, target snapshot.Target) (BrowserPage, error) {
	original, err := g.fetchPage(ctx, target)
	if err != nil {
		return BrowserPage{}, err
	}
	access, err := g.Grant(ctx, person, target, time.Now().Add(MaxLoginLife))
	if err != nil {
		return BrowserPage{}, err
	}
	// A sandbox sends no cookies, so the address of the files has a ticket.
	filesUntil := time.Now().Truncate(filesTicketLife).Add(2 * filesTicketLife)
	files, err := g.Authority.IssueTicket(ctx, person, filesPurpose(target.Name), filesUntil)
	if err != nil {
		return BrowserPage{}, err
	}
	site, _ := url.Parse(g.Settings.SiteURL())
	setup, _ := json.Marshal(browserSetup{ // This escapes what would end a script.
		SocketPath: site.EscapedPath() + "/",
		User:       access.User,
		Password:   access.Password,
		FirstQuery: target.FirstQuery,
		Title:      target.Name + " · Neo4j Browser",
	})
	nonce := rand.Text()
	base := site.EscapedPath() + snapshot.GatewayPath(target.Name) + "/files/" + files.Text + "/"
	head := fmt.Sprintf(`<head><base href="%s"><script nonce="%s">"use strict";{%s;start(%s)}</script>`,
		html.EscapeString(base), nonce, browserScript, setup)
	return BrowserPage{html: bytes.Replace(original, []byte("<head>"), []byte(head), 1), nonce: nonce}, nil
}

// Send answers a request with the page.
func (p BrowserPage) Send(w http.ResponseWriter) {
	w.Header().Set("Content-Security-Policy", browserPolicy(p.nonce))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Referrer-Policy", "no-referrer")
	_, _ = w.Write(p.html) // It fails only when the client has gone.
}

// browserPolicy also keeps Neo4j Browser from speaking to any other host, such as those that collect its usage.
func browserPolicy(nonce string) string {
	return strings.Join([]string{
		sandbox,
		"default-src 'self' blob: data:",
		"script-src 'self' blob: 'unsafe-eval' 'nonce-" + nonce + "'",
		"style-src 'self' 'unsafe-inline'",
		"form-action 'none'",
		"frame-ancestors 'none'",
	}, "; ")
}

func (g *Gateway) fetchPage(ctx context.Context, target snapshot.Target) ([]byte, error) {
	response, err := g.fetch(ctx, target, "")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
	if err == nil && (response.StatusCode != http.StatusOK || !classicPage.Match(page)) {
		return nil, ErrUnknownBrowser
	}
	return page, err
}

// fetch asks a snapshot's server for a file of Neo4j Browser. It sends nothing of the visitor's request.
func (g *Gateway) fetch(ctx context.Context, target snapshot.Target, file string) (*http.Response, error) {
	address := url.URL{Scheme: "http", Host: target.Address.HTTP, Path: "/browser/" + file}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := g.files.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the server of %s (%w); if the page runs in a container, "+
			"set snapshots.network to a network that it is on", target.Name, err)
	}
	return response, nil
}
