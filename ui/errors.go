package ui

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A refusal is an error for which the request is at fault.
type refusal struct {
	status  int
	message string
	field   string // the member or the parameter at fault, if it is one
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

// refuseField refuses the value of a member or a parameter. The message names it too.
func refuseField(field, message string) error {
	return &refusal{status: http.StatusBadRequest, message: message, field: field}
}

// statusOf returns the HTTP status for an error, or 200 for nil. An unknown error counts as a server being down.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, snapshot.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, snapshot.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, snapshot.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, snapshot.ErrNotFound):
		return http.StatusNotFound
	default:
		return http.StatusServiceUnavailable
	}
}

// sendError answers a request that failed: with JSON for a program, and with a page for a person.
func (s *Site) sendError(w http.ResponseWriter, r *http.Request, err error) {
	status := statusOf(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_, companyLoginFailed := errors.AsType[companyLoginError](err)
	switch {
	case isForPrograms(r.URL.Path):
		writeJSONError(w, status, err)
	case status == http.StatusUnauthorized || companyLoginFailed || errors.Is(err, errLoginUnavailable):
		s.showLogin(w, r, err)
	default:
		s.showProblem(w, r, status, err)
	}
}

func isForPrograms(path string) bool {
	return strings.HasPrefix(path, "/api/") || path == "/metrics" || path == "/healthz"
}

func writeJSONError(w http.ResponseWriter, status int, err error) {
	body := map[string]string{"error": err.Error()}
	if refused, ok := snapshot.AsRefusal(err); ok {
		body["field"] = refused.Setting
	}
	if refused, ok := errors.AsType[*refusal](err); ok && refused.field != "" {
		body["field"] = refused.field
	}
	writeJSON(w, status, body)
}

// A problemPage is the data of templates/problem.html.
type problemPage struct {
	Message   string
	Retryable bool // whether a server is at fault, and the request is safe to repeat
}

func (s *Site) showProblem(w http.ResponseWriter, r *http.Request, status int, err error) {
	page := problemPage{
		Message:   err.Error(),
		Retryable: status == http.StatusServiceUnavailable && r.Method == http.MethodGet,
	}
	data := frame{Title: problemTitle(status), Page: page}
	if page.Retryable {
		data.PollPath = r.URL.RequestURI()
		data.PollInterval = pollWhileDown
	}
	s.render(w, r, status, "problem", data)
}

func problemTitle(status int) string {
	switch status {
	case http.StatusNotFound:
		return "Not found"
	case http.StatusForbidden:
		return "Not allowed"
	case http.StatusServiceUnavailable:
		return "The archive is not available"
	default:
		return "That did not work"
	}
}
