package ui

import (
	"net/http"
	"strings"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A handler leaves its error to be reported as a page or as JSON.
type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	pattern string
	handle  handler
	public  bool
}

const anythingElse = "/"

func (s *Site) routes() []route {
	return []route{
		{pattern: "GET /healthz", handle: s.health, public: true},
		{pattern: "GET /login", handle: s.login, public: true},
		{pattern: "POST /login", handle: s.login, public: true},
		{pattern: "GET /static/site.css", handle: serveStatic, public: true},
		{pattern: "GET /static/icon.svg", handle: serveStatic, public: true},
		{pattern: "GET /static/{file}", handle: serveStatic},
		{pattern: "POST /logout", handle: s.logout},

		{pattern: "GET /{$}", handle: s.withArchive(s.showSnapshots)},
		{pattern: "GET /new", handle: s.showForm},
		{pattern: "POST /new", handle: s.submitForm},
		{pattern: "GET /new/estimate", handle: s.withArchive(s.showEstimate)},
		{pattern: "POST /snapshots/{name}/extend", handle: s.withArchive(s.extend)},
		{pattern: "POST /snapshots/{name}/rebuild", handle: s.button((*snapshot.Service).Rebuild)},
		{pattern: "POST /snapshots/{name}/terminate", handle: s.button((*snapshot.Service).Terminate)},
		{pattern: "GET /archive", handle: s.withArchive(s.showArchive)},
		{pattern: "GET /runs/{run}", handle: s.withArchive(s.showRun)},

		{pattern: "GET /api/snapshots", handle: s.api(http.StatusOK, listSnapshots)},
		{pattern: "POST /api/snapshots", handle: s.api(http.StatusAccepted, createSnapshot)},
		{pattern: "GET /api/snapshots/{name}", handle: s.api(http.StatusOK, named((*snapshot.Service).Get))},
		{pattern: "DELETE /api/snapshots/{name}", handle: s.api(http.StatusOK, named((*snapshot.Service).Terminate))},
		{pattern: "POST /api/snapshots/{name}/extend", handle: s.api(http.StatusOK, extendSnapshot)},
		{pattern: "POST /api/snapshots/{name}/rebuild", handle: s.api(http.StatusAccepted, named((*snapshot.Service).Rebuild))},
		{pattern: "GET /api/estimate", handle: s.api(http.StatusOK, estimateRange)},
		{pattern: "GET /api/coverage", handle: s.api(http.StatusOK, readCoverage)},
		{pattern: "GET /api/runs", handle: s.api(http.StatusOK, listRuns)},
		{pattern: "GET /metrics", handle: s.metrics},

		{pattern: anythingElse, handle: s.notFound},
	}
}

// guard puts the checks that every request must pass before a route.
func (s *Site) guard(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		if !route.public {
			err = s.authenticate(r)
		}
		if err == nil && s.origins.Check(r) != nil {
			err = refuse(http.StatusForbidden, "this request came from another site; if a proxy is in between, set ui.public_url to the address in the browser")
		}
		if err == nil {
			err = route.handle(w, r)
		}
		if err != nil {
			s.fail(w, r, err)
		}
	}
}

func (s *Site) withArchive(handle func(http.ResponseWriter, *http.Request, *snapshot.Service) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		service, err := s.open(r.Context())
		if err != nil {
			return err
		}
		return handle(w, r, service)
	}
}

func (s *Site) notFound(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		other := r.Clone(r.Context())
		if other.Method = method; s.routed(other) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return refuse(http.StatusNotFound, "there is nothing at %.100q", r.URL.Path)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "%.100q takes only %s", r.URL.Path, strings.Join(allowed, " and "))
}

func parseForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return unreadable(err, "encode its values as a browser does")
	}
	return nil
}
