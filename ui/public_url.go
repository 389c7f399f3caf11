package ui

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// setPublicURL takes the setting ui.public_url, which is the site's address behind a proxy. It may have a path, such
// as /tools/coldgraph, which is called the base path.
func (s *Site) setPublicURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	s.publicURL = parsed
	if parsed.Host == "" {
		return nil
	}
	return s.crossOrigin.AddTrustedOrigin(parsed.Scheme + "://" + parsed.Host)
}

// Address returns the URL at which people find the site, given the address that it listens on.
func (s *Site) Address(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return cmp.Or(s.Settings.PublicURL, "http://"+net.JoinHostPort(host, port))
}

// href turns the path of a route into the path that a browser must ask for.
func (s *Site) href(path string) string { return s.publicURL.EscapedPath() + path }

// stripBasePath takes the base path off a request, unless the proxy has done so.
func (s *Site) stripBasePath(r *http.Request) *http.Request {
	rest, hasBase := strings.CutPrefix(r.URL.Path, s.publicURL.Path)
	if !hasBase || s.publicURL.Path == "" {
		return r
	}
	stripped := r.Clone(r.Context())
	stripped.URL.Path = "/" + strings.TrimPrefix(rest, "/")
	stripped.URL.RawPath = ""
	if !s.hasRoute(r) {
		return stripped
	}
	// The base path is also the start of a route, as /archive is, so the proxy may have stripped it already.
	if strings.HasPrefix(rest, "/") && s.hasRoute(stripped) {
		return stripped
	}
	return r
}
