package ui

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	listedRuns = 20
	maxRuns    = 1000
)

// A call is a route of the API. It returns what to send as JSON.
type call func(*http.Request, *snapshot.Service) (any, error)

func (s *Site) api(status int, answer call) handler {
	return s.withArchive(func(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
		value, err := answer(r, service)
		if err == nil {
			writeJSON(w, status, value)
		}
		return err
	})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it fails only when the client has gone
}

// readJSON refuses an unknown member, since a misspelt filter would silently select more. No body is an empty object.
func readJSON(r *http.Request, into any, example string) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if _, err = decoder.Token(); err == nil {
			err = errors.New("more follows the object")
		}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = errors.New(cmp.Or(strings.TrimPrefix(wrong.Field, "Request."), "it") + " cannot be a JSON " + wrong.Value)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return unreadable(err, "send one JSON object, such as "+example)
}

func named(act action) call {
	return func(r *http.Request, service *snapshot.Service) (any, error) {
		return act(service, r.Context(), r.PathValue("name"))
	}
}

func listSnapshots(r *http.Request, service *snapshot.Service) (any, error) {
	return service.List(r.Context())
}

// An age is text, or a bare number of days as on the command line.
type age string

func (a *age) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(a)) != nil {
		*a = age(text)
	}
	return nil
}

func createSnapshot(r *http.Request, service *snapshot.Service) (any, error) {
	var body struct {
		snapshot.Request
		Retain age `json:"retain"`
	}
	if err := readJSON(r, &body, `{"name": "q1_2024", "from": "2024-01", "to": "2024-03", "labels": ["Order"]}`); err != nil {
		return nil, err
	}
	body.Request.Retain = string(body.Retain)
	return service.Create(r.Context(), body.Request)
}

func extendSnapshot(r *http.Request, service *snapshot.Service) (any, error) {
	var body struct {
		Retain age `json:"retain"`
	}
	if err := readJSON(r, &body, `{"retain": "7d"}`); err != nil {
		return nil, err
	}
	return service.Extend(r.Context(), r.PathValue("name"), string(body.Retain))
}

// parseQuery refuses an unknown parameter, as readJSON does a member.
func parseQuery(r *http.Request, known ...string) error {
	if err := parseForm(r); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.Form)) {
		if !slices.Contains(known, name) {
			return refuse(http.StatusBadRequest, "%.60q is not a parameter here; use %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func estimateRange(r *http.Request, service *snapshot.Service) (any, error) {
	if err := parseQuery(r, "from", "to", "all", "label", "type", "neighbors"); err != nil {
		return nil, err
	}
	request, err := requestOf(r.Form)
	if err != nil {
		return nil, err
	}
	query, err := request.Query(service.Zone)
	if err != nil {
		return nil, err
	}
	return rangeread.Estimate(r.Context(), service.Archive, query)
}

func readCoverage(r *http.Request, service *snapshot.Service) (any, error) {
	return rangeread.ReadCoverage(r.Context(), service.Archive, service.Zone)
}

func listRuns(r *http.Request, service *snapshot.Service) (any, error) {
	err := parseQuery(r, "limit")
	if err != nil {
		return nil, err
	}
	limit := listedRuns
	if r.Form.Has("limit") {
		if limit, err = strconv.Atoi(r.Form.Get("limit")); err != nil || limit < 1 || limit > maxRuns {
			return nil, refuse(http.StatusBadRequest, "limit: give a number from 1 to %d", maxRuns)
		}
	}
	reports, err := runs.Runs(r.Context(), service.Archive, limit)
	return append([]runs.Report{}, reports...), err
}

func (s *Site) metrics(w http.ResponseWriter, r *http.Request) error {
	if s.Metrics == nil {
		return s.notFound(w, r)
	}
	s.Metrics.ServeHTTP(w, r)
	return nil
}

// health names the cause only to those who are logged in, since it may hold addresses.
func (s *Site) health(w http.ResponseWriter, r *http.Request) error {
	part := "Elasticsearch"
	_, err := s.open(r.Context())
	if err == nil && s.Health != nil {
		part, err = "an agent", s.Health(r.Context())
	}
	switch {
	case err == nil:
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	case s.authenticate(r) != nil:
		return errors.New(part + " is not working; ask with the login to see why")
	}
	return err
}
