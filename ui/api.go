package ui

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// How many runs are listed.
const (
	defaultRunLimit = 20
	maxRunLimit     = 1000
)

// An apiHandler answers a route of the API. It returns what to send as JSON.
type apiHandler func(*http.Request, *snapshot.Service) (any, error)

// api turns an apiHandler into a handler, which answers with status on success. The apiHandler finds the route's
// parameters in r.Form.
func (s *Site) api(status int, handle apiHandler, parameters ...string) handler {
	return s.withService(func(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
		if err := parseQuery(r, parameters); err != nil {
			return err
		}
		value, err := handle(r, service)
		if err != nil {
			return err
		}
		writeJSON(w, status, value)
		return nil
	})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It fails only when the client has gone.
}

// A jsonAge is text such as "36h", or a bare number of days as on the command line.
type jsonAge string

// UnmarshalJSON takes anything but a string as it is written. The service checks the value.
func (a *jsonAge) UnmarshalJSON(raw []byte) error {
	if err := json.Unmarshal(raw, (*string)(a)); err != nil {
		*a = jsonAge(raw)
	}
	return nil
}

func listSnapshots(r *http.Request, service *snapshot.Service) (any, error) {
	return service.List(r.Context())
}

func createSnapshot(r *http.Request, service *snapshot.Service) (any, error) {
	request, err := readSnapshotJSON(r)
	if err != nil {
		return nil, err
	}
	return service.Create(r.Context(), request)
}

func readSnapshotJSON(r *http.Request) (snapshot.Request, error) {
	const example = `{"name": "q1_2024", "from": "2024-01", "to": "2024-03", "labels": ["Order"]}`
	var body struct {
		snapshot.Request
		Retain jsonAge `json:"retain"` // in place of the request's own, which takes only text
	}
	if err := readJSON(r, &body, example); err != nil {
		return snapshot.Request{}, err
	}
	body.Request.Retain = string(body.Retain)
	return body.Request, nil
}

func getSnapshot(r *http.Request, service *snapshot.Service) (any, error) {
	return service.Get(r.Context(), r.PathValue("name"))
}

func terminateSnapshot(r *http.Request, service *snapshot.Service) (any, error) {
	return service.Terminate(r.Context(), r.PathValue("name"))
}

func extendSnapshot(r *http.Request, service *snapshot.Service) (any, error) {
	var body struct {
		Retain jsonAge `json:"retain"`
	}
	if err := readJSON(r, &body, `{"retain": "7d"}`); err != nil {
		return nil, err
	}
	return service.Extend(r.Context(), r.PathValue("name"), string(body.Retain))
}

func rebuildSnapshot(r *http.Request, service *snapshot.Service) (any, error) {
	return service.Rebuild(r.Context(), r.PathValue("name"))
}

var estimateParameters = []string{"from", "to", "all", "label", "type", "neighbors", "context"}

func estimateRange(r *http.Request, service *snapshot.Service) (any, error) {
	request, err := snapshotRequestOf(r.Form)
	if err != nil {
		return nil, err
	}
	return estimateRequest(r, service, request)
}

// estimatePosted takes the body that creates a snapshot, since a subject's key must not be in an address.
func estimatePosted(r *http.Request, service *snapshot.Service) (any, error) {
	request, err := readSnapshotJSON(r)
	if err != nil {
		return nil, err
	}
	return estimateRequest(r, service, request)
}

func estimateRequest(r *http.Request, service *snapshot.Service, request snapshot.Request) (any, error) {
	query, err := service.Query(r.Context(), request)
	if err != nil {
		return nil, err
	}
	return service.Estimate(r.Context(), query)
}

func readCoverage(r *http.Request, service *snapshot.Service) (any, error) {
	return rangeread.ReadCoverage(r.Context(), service.Archive, service.Zone)
}

func listRuns(r *http.Request, service *snapshot.Service) (any, error) {
	limit, err := runLimitOf(r.Form)
	if err != nil {
		return nil, err
	}
	reports, err := runs.Runs(r.Context(), service.Archive, limit)
	if reports == nil {
		reports = []runs.Report{} // The JSON is then [], and not null.
	}
	return reports, err
}

func runLimitOf(query url.Values) (int, error) {
	if !query.Has("limit") {
		return defaultRunLimit, nil
	}
	limit, err := strconv.Atoi(query.Get("limit"))
	if err != nil || limit < 1 || limit > maxRunLimit {
		return 0, refuseField("limit", fmt.Sprintf("limit: give a number from 1 to %d", maxRunLimit))
	}
	return limit, nil
}
