// Package ui is the web page and the HTTP API. The pages are rendered here, and load nothing from other hosts.
package ui

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	maxBody     = 256 << 10
	answerLimit = 20 * time.Second
)

// Options are what a Site is made of.
type Options struct {
	Settings config.UI
	Prefix   string // of the archive
	Zone     *time.Location
	Version  string
	// Connect is called for each request, so that a site can start while Elasticsearch is down.
	Connect func(context.Context) (*snapshot.Service, error)
	Metrics http.Handler
	// Health, if set, reports on the rest of the process.
	Health func(context.Context) error
}

// A Site serves one archive.
type Site struct {
	Options
	public  *url.URL // without a host unless ui.public_url is set
	mux     *http.ServeMux
	origins *http.CrossOriginProtection
	pages   pages

	generated memo[string]
	coverage  coverageMemo
}

// New returns a site that has not yet spoken to Elasticsearch.
func New(options Options) (*Site, error) {
	s := &Site{Options: options, origins: http.NewCrossOriginProtection()}
	var err error
	if s.public, err = url.Parse(options.Settings.PublicURL); err == nil && s.public.Host != "" {
		err = s.origins.AddTrustedOrigin(s.public.Scheme + "://" + s.public.Host)
	}
	if err != nil {
		return nil, fmt.Errorf("read ui.public_url: %w", err)
	}
	s.pages, s.mux = s.parsePages(), http.NewServeMux()
	for _, route := range s.routes() {
		s.mux.Handle(route.pattern, s.guard(route))
	}
	return s, nil
}

// Serve answers requests until ctx ends.
func (s *Site) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: maxBody,
		ErrorLog:       slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve the web page: %w", err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

var errSlow = errors.New("Elasticsearch gave no answer in " + answerLimit.String() + "; try again, or see `coldgraph doctor`")

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range safetyHeaders {
		w.Header().Set(name, value)
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), answerLimit, errSlow)
	defer cancel()
	r = s.belowBase(r.WithContext(ctx))
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	s.mux.ServeHTTP(w, r)
}

// belowBase takes the path of ui.public_url off a request, unless the proxy has done so.
func (s *Site) belowBase(r *http.Request) *http.Request {
	rest, found := strings.CutPrefix(r.URL.Path, s.public.Path)
	if !found || s.public.Path == "" {
		return r
	}
	below := r.Clone(r.Context())
	below.URL.Path, below.URL.RawPath = "/"+strings.TrimPrefix(rest, "/"), ""
	if !s.routed(r) || (strings.HasPrefix(rest, "/") && s.routed(below)) {
		return below
	}
	return r
}

func (s *Site) routed(r *http.Request) bool {
	_, pattern := s.mux.Handler(r)
	return pattern != anythingElse
}

// link turns a path of the routes into one for the browser.
func (s *Site) link(path string) string { return s.public.EscapedPath() + path }

// open returns the service if Elasticsearch answers now. A person is better told at once than kept waiting for it.
func (s *Site) open(ctx context.Context) (*snapshot.Service, error) {
	service, err := s.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return service, service.Archive.Ping(ctx)
}
