package ui

import (
	"net/http"
	"strings"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// A handler answers a request, or returns an error that is then sent as a page or as JSON.
type handler func(http.ResponseWriter, *http.Request) error

// A serviceHandler is a handler that needs the archive.
type serviceHandler func(http.ResponseWriter, *http.Request, *snapshot.Service) error

type route struct {
	pattern string
	handle  handler
	open    audience
}

// An audience says who may use a route. Who may change a snapshot is for the service to say.
type audience int

const (
	toLoggedIn audience = iota
	toAnyone
	toAdmins
)

// fallbackPattern matches every request that no other route does.
const fallbackPattern = "/"

var errAdminsOnly = refuse(http.StatusForbidden, "this is only for admins")

var errCrossOrigin = refuse(http.StatusForbidden,
	"this request came from another site; if a proxy is in between, set ui.public_url to the address in the browser")

func (s *Site) routes() []route {
	return []route{
		{pattern: "GET /healthz", handle: s.serveHealth, open: toAnyone},
		{pattern: "GET /login", handle: s.login, open: toAnyone},
		{pattern: "POST /login", handle: s.login, open: toAnyone},
		{pattern: "GET /login/company", handle: s.beginCompanyLogin, open: toAnyone},
		{pattern: "GET " + auth.CallbackPath, handle: s.finishCompanyLogin, open: toAnyone},
		{pattern: "GET /static/site.css", handle: serveStatic, open: toAnyone},
		{pattern: "GET /static/icon.svg", handle: serveStatic, open: toAnyone},
		{pattern: "GET /static/{file}", handle: serveStatic},
		{pattern: "POST /logout", handle: s.logout},

		{pattern: "GET /{$}", handle: s.withService(s.showSnapshots)},
		{pattern: "GET /new", handle: s.showForm},
		{pattern: "POST /new", handle: s.submitForm},
		{pattern: "GET /new/estimate", handle: s.withService(s.showEstimate)},
		{pattern: "POST /new/estimate", handle: s.withService(s.showEstimate)},
		{pattern: "POST /new/update", handle: s.showForm},
		{pattern: "POST /snapshots/{name}/extend", handle: s.withService(s.submitExtend)},
		{pattern: "POST /snapshots/{name}/rebuild", handle: s.button((*snapshot.Service).Rebuild)},
		{pattern: "POST /snapshots/{name}/terminate", handle: s.button((*snapshot.Service).Terminate)},
		{pattern: "POST /snapshots/{name}/access", handle: s.withService(s.showAccess)},
		{pattern: "GET /archive", handle: s.withService(s.showArchive)},
		{pattern: "GET /runs/{run}", handle: s.withService(s.showRun)},
		{pattern: "GET /audit", handle: s.withService(s.showAccessLog), open: toAdmins},

		{pattern: "GET /s/{name}", handle: s.withService(s.leadToBrowser)},
		{pattern: "GET /s/{name}/{$}", handle: s.withService(s.leadToBrowser)},
		{pattern: "GET /s/{name}/browser", handle: s.withService(s.leadToBrowser)},
		{pattern: "GET /s/{name}/browser/{$}", handle: s.withService(s.showBrowser)},
		{pattern: "GET /s/{name}/files/{ticket}/{file...}", handle: s.serveBrowserFile, open: toAnyone},

		{pattern: "GET /api/snapshots", handle: s.api(http.StatusOK, listSnapshots)},
		{pattern: "POST /api/snapshots", handle: s.api(http.StatusAccepted, createSnapshot)},
		{pattern: "GET /api/snapshots/{name}", handle: s.api(http.StatusOK, getSnapshot)},
		{pattern: "DELETE /api/snapshots/{name}", handle: s.api(http.StatusOK, terminateSnapshot)},
		{pattern: "POST /api/snapshots/{name}/extend", handle: s.api(http.StatusOK, extendSnapshot)},
		{pattern: "POST /api/snapshots/{name}/rebuild", handle: s.api(http.StatusAccepted, rebuildSnapshot)},
		{pattern: "POST /api/snapshots/{name}/access", handle: s.api(http.StatusOK, s.createAccess)},
		{pattern: "GET /api/estimate", handle: s.api(http.StatusOK, estimateRange, estimateParameters...)},
		{pattern: "POST /api/estimate", handle: s.api(http.StatusOK, estimatePosted)},
		{pattern: "GET /api/coverage", handle: s.api(http.StatusOK, readCoverage)},
		{pattern: "GET /api/runs", handle: s.api(http.StatusOK, listRuns, "limit")},
		{pattern: "GET /api/audit", handle: s.api(http.StatusOK, readAccessLog, logParameters...), open: toAdmins},
		{pattern: "GET /metrics", handle: s.serveMetrics, open: toAdmins},

		{pattern: fallbackPattern, handle: s.notFound},
	}
}

// guard wraps a route in the checks that every request must pass, and in the reporting of its error.
func (s *Site) guard(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r, err := s.admit(r, route)
		if err == nil {
			err = route.handle(w, r)
		}
		if err != nil {
			s.sendError(w, r, err)
		}
	}
}

// admit checks the login, and that no other site has made a browser send a request that changes something. It returns
// the request with its person, if that is known.
func (s *Site) admit(r *http.Request, route route) (*http.Request, error) {
	if route.open != toAnyone {
		person, err := s.authenticate(r)
		if err != nil {
			return r, err
		}
		r = withPerson(r, person)
	}
	if route.open == toAdmins && !personOf(r).IsAdmin() {
		return r, errAdminsOnly
	}
	if err := s.crossOrigin.Check(r); err != nil {
		return r, errCrossOrigin
	}
	return r, nil
}

func (s *Site) withService(handle serviceHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		service, err := s.serviceFor(r)
		if err != nil {
			return err
		}
		return handle(w, r, service)
	}
}

func (s *Site) hasRoute(r *http.Request) bool {
	_, pattern := s.mux.Handler(r)
	return pattern != fallbackPattern
}

// notFound answers 404, or 405 if the path has a route for another method.
func (s *Site) notFound(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		other := r.Clone(r.Context())
		other.Method = method
		if s.hasRoute(other) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return refuse(http.StatusNotFound, "there is nothing at %.100q", r.URL.Path)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "%.100q takes only %s", r.URL.Path, strings.Join(allowed, " and "))
}
