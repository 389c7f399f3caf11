package ui

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A refusal is a fault of the request. Any other error is a server's.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, values ...any) error {
	return &refusal{status, fmt.Sprintf(format, values...)}
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	switch {
	case errors.Is(err, snapshot.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, snapshot.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, snapshot.ErrNotFound):
		return http.StatusNotFound
	}
	return http.StatusServiceUnavailable
}

// unreadable refuses a body that is too large or malformed.
func unreadable(err error, mend string) error {
	if errors.As(err, new(*http.MaxBytesError)) {
		return refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d KiB; send less", maxBody>>10)
	}
	return refuse(http.StatusBadRequest, "the request cannot be read (%.200v); %s", err, mend)
}

func (s *Site) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/api/") || path == "/metrics" || path == "/healthz":
		writeError(w, status, err)
	case status == http.StatusUnauthorized || errors.Is(err, errNoToken):
		s.showLogin(w, r, err)
	default:
		s.showProblem(w, r, err)
	}
}

func writeError(w http.ResponseWriter, status int, err error) {
	body := map[string]string{"error": err.Error()}
	if refused, ok := snapshot.AsRefusal(err); ok {
		body["field"] = refused.Setting
	}
	writeJSON(w, status, body)
}

type problemPage struct {
	Message string
	Passing bool // a server's fault, which asking again may get past
}

func (s *Site) showProblem(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	f := frame{Title: "That did not work", Page: problemPage{Message: err.Error()}}
	switch status {
	case http.StatusNotFound:
		f.Title = "Not found"
	case http.StatusServiceUnavailable:
		f.Title = "The archive is not available"
		if r.Method == http.MethodGet {
			f.Page, f.Poll, f.Every = problemPage{err.Error(), true}, r.URL.RequestURI(), 2*pollBusy
		}
	}
	f.Anonymous = r.URL.Path == "/login"
	s.render(w, status, "problem", f)
}
