package ui

import (
	"net/http"
	"net/url"
	"strings"
)

// setPublicURL takes the address at which people find the site. Behind a proxy it may have a path, such as
// /tools/coldgraph, which is called the base path.
func (s *Site) setPublicURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	s.publicURL = parsed
	if s.Settings.PublicURL == "" {
		return nil
	}
	return s.crossOrigin.AddTrustedOrigin(parsed.Scheme + "://" + parsed.Host)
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

// withCleanPath takes "//" and ".." out of a request's path. The mux would redirect instead, and out of the base path.
func withCleanPath(r *http.Request) *http.Request {
	clean := r.WithContext(r.Context())
	clean.URL = r.URL.JoinPath()
	return clean
}
