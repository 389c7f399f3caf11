// Package ui serves the web page and the HTTP API. The pages are rendered on the server, work without JavaScript, and
// load nothing from other hosts. Package auth checks the logins, and package gateway leads to the snapshots.
//
// Start at routes.go, which lists every route. Each page has a file *_page.go that gathers its data, and a template
// in the folder templates. Templates name Go fields and methods, which the compiler does not check.
package ui

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/cache"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/auth"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

const (
	maxRequestBytes = 256 << 10 // for the headers, and again for the body
	requestTimeout  = 20 * time.Second
	shutdownTimeout = 3 * time.Second
)

var errTimeout = errors.New("Elasticsearch gave no answer in " + requestTimeout.String() +
	"; try again, or see `coldgraph doctor`")

// securityHeaders are set on every response.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// Options are what a Site is made of.
type Options struct {
	Settings config.UI
	Prefix   string // of the archive's indices
	Zone     *time.Location
	Version  string // of coldgraph
	// Connect returns a new service for each request, so that a site can start while Elasticsearch is down.
	Connect func(context.Context) (*snapshot.Service, error)
	// Metrics, if set, answers /metrics.
	Metrics http.Handler
	// Health, if set, reports on the agents in the same process.
	Health func(context.Context) error
}

// A Site serves one archive.
type Site struct {
	Options
	publicURL   *url.URL // at which people find the site
	mux         *http.ServeMux
	crossOrigin *http.CrossOriginProtection
	templates   map[string]*template.Template // by the name of the page

	authority *auth.Authority
	provider  *auth.Provider // nil without a company login
	gateway   *gateway.Gateway
	strangers *rate.Limiter // of the refused logins in the access log
	coverage  cache.Cache[rangeread.Coverage]
}

// New returns a site that has not yet spoken to Elasticsearch. The caller closes it.
func New(options Options) (_ *Site, err error) {
	site := &Site{Options: options, mux: http.NewServeMux(), crossOrigin: http.NewCrossOriginProtection()}
	if err := site.setPublicURL(options.Settings.SiteURL()); err != nil {
		return nil, fmt.Errorf("read ui.public_url: %w", err)
	}
	if options.Settings.OIDC.IsOn() {
		site.provider, err = auth.NewProvider(options.Settings)
		if err != nil {
			return nil, err
		}
	}
	site.authority = &auth.Authority{Settings: options.Settings, Connect: site.openArchive}
	site.strangers = newStrangersLimit()
	site.gateway = gateway.New(gateway.Options{
		Settings:  options.Settings,
		Authority: site.authority,
		Connect:   site.openService,
		Strangers: site.strangers,
	})
	site.templates = site.parseTemplates()
	for _, route := range site.routes() {
		site.mux.Handle(route.pattern, site.guard(route))
	}
	return site, nil
}

// Close ends the gateway's connections, and stores what the access log still lacks.
func (s *Site) Close() { s.gateway.Close() }

// Serve answers HTTP and Bolt on one port, until ctx ends.
func (s *Site) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxRequestBytes,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.gateway.Share(listener)) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve the web page: %w", err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	_ = server.Shutdown(grace) // Close ends the requests that outlast it.
	return server.Close()
}

// ServeHTTP applies the headers and limits that all requests share, and calls the request's route.
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), requestTimeout, errTimeout)
	defer cancel()
	r = withCleanPath(s.stripBasePath(withCleanPath(r.WithContext(ctx))))
	if r.URL.Path == "/" && strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		s.gateway.ServeWebSocket(w, r)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	s.mux.ServeHTTP(w, r)
}

// openService returns the service if Elasticsearch answers a ping. Other calls would wait for a server that is down,
// and a visitor would rather be told at once.
func (s *Site) openService(ctx context.Context) (*snapshot.Service, error) {
	service, err := s.Connect(ctx)
	if err != nil {
		return nil, err
	}
	service.Site = s.Settings
	return service, service.Archive.Ping(ctx)
}

func (s *Site) openArchive(ctx context.Context) (archival.Archive, error) {
	service, err := s.openService(ctx)
	if err != nil {
		return nil, err
	}
	return service.Archive, nil
}

// serviceFor is openService in the name of a request's sender. The gateway learns at once of what it changes.
func (s *Site) serviceFor(r *http.Request) (*snapshot.Service, error) {
	service, err := s.openService(r.Context())
	if err != nil {
		return nil, err
	}
	service.Caller = snapshot.Caller{Caller: callerOf(r), IsAnalyst: !personOf(r).IsAdmin()}
	wakeAgents := service.Wake
	service.Wake = func(ctx context.Context, name string) error {
		s.gateway.Recheck(name)
		if wakeAgents == nil {
			return nil
		}
		return wakeAgents(ctx, name)
	}
	return service, nil
}
