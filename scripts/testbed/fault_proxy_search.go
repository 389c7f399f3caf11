package testbed

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const rejection = `{"type":"es_rejected_execution_exception","reason":"the queue is full"}`

// SearchFaultProxy relays requests to the Elasticsearch at url until the test ends, and returns the URL for clients.
// It cuts scrolls into pages of pageHits, so that a small archive has several.
func SearchFaultProxy(t testing.TB, url string, pageHits int, pickFault FaultPicker) string {
	t.Helper()
	relay := &searchRelay{
		url:       url,
		pageHits:  pageHits,
		pickFault: pickFault,
		client:    &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: serverTimeout},
	}
	server := httptest.NewServer(relay)
	t.Cleanup(func() {
		server.Close()
		relay.client.CloseIdleConnections()
	})
	return server.URL
}

type searchRelay struct {
	url       string
	pageHits  int
	pickFault FaultPicker
	client    *http.Client
}

func messageOf(r *http.Request) Message {
	path := r.URL.Path
	switch {
	case strings.HasSuffix(path, "/_bulk"):
		return Bulk
	case strings.HasSuffix(path, "/_search"):
		return Search
	case strings.HasSuffix(path, "/_search/scroll") && r.Method != http.MethodDelete:
		return Scroll
	case strings.Contains(path, "/_doc/") && r.Method == http.MethodPut:
		return Save
	}
	return Request
}

func (s *searchRelay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	abortOnError(err)
	message := messageOf(r)
	if message == Search && r.URL.Query().Has("scroll") {
		body = s.withSmallPages(body)
	}
	var status int
	var answer []byte
	fault := s.pickFault(message)
	switch fault {
	case LoseRequest:
		panic(http.ErrAbortHandler)
	case LoseAnswer:
		s.send(r.Method, r.RequestURI, body)
		panic(http.ErrAbortHandler)
	case Throttle:
		status = http.StatusTooManyRequests
		answer = []byte(`{"error":` + rejection + `,"status":429}`)
	case ThrottleItems:
		status, answer = s.sendEveryOtherItem(r, body)
	case LoseScroll:
		s.send(http.MethodDelete, "/_search/scroll", body)
		fallthrough
	default:
		status, answer = s.send(r.Method, r.RequestURI, body)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

// abortOnError ends the client's connection after an error, as a server that is away would.
func abortOnError(err error) {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

// send does not depend on the client, so a request that was sent is applied even if its sender dies.
func (s *searchRelay) send(method, uri string, body []byte) (status int, answer []byte) {
	request, err := http.NewRequest(method, s.url+uri, bytes.NewReader(body))
	abortOnError(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	abortOnError(err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	abortOnError(err)
	return response.StatusCode, answer
}

func (s *searchRelay) withSmallPages(body []byte) []byte {
	var query map[string]json.RawMessage
	abortOnError(json.Unmarshal(body, &query))
	if size, _ := strconv.Atoi(string(query["size"])); size > s.pageHits {
		query["size"] = json.RawMessage(strconv.Itoa(s.pageHits))
	}
	body, err := json.Marshal(query)
	abortOnError(err)
	return body
}

// sendEveryOtherItem applies the first, third and so on of a bulk's items, and answers 429 for the others.
func (s *searchRelay) sendEveryOtherItem(r *http.Request, body []byte) (status int, answer []byte) {
	var sent []byte
	var outcomes []json.RawMessage
	for i, item := range bulkItems(body) {
		if i%2 == 0 {
			sent = append(sent, item.lines...)
		}
		outcomes = append(outcomes, json.RawMessage(`{"`+item.action+`":{"status":429,"error":`+rejection+`}}`))
	}
	status, answer = s.send(r.Method, r.RequestURI, sent)
	if status != http.StatusOK {
		return status, answer
	}
	var applied struct{ Items []json.RawMessage }
	abortOnError(json.Unmarshal(answer, &applied))
	for i, outcome := range applied.Items {
		outcomes[2*i] = outcome
	}
	answer, err := json.Marshal(map[string]any{"errors": true, "items": outcomes})
	abortOnError(err)
	return status, answer
}

// A bulkItem is a line with an action and, unless that is a deletion, a line with a document.
type bulkItem struct {
	action string
	lines  []byte
}

func bulkItems(body []byte) (items []bulkItem) {
	lines := slices.Collect(bytes.Lines(body))
	for len(lines) > 0 {
		action := gjson.GetBytes(lines[0], "@keys.0").String()
		length := 2
		if action == "delete" {
			length = 1
		}
		items = append(items, bulkItem{action: action, lines: slices.Concat(lines[:length]...)})
		lines = lines[length:]
	}
	return items
}
