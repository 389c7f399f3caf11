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

// sendEveryOtherItem applies the first, third and so on of a bulk of creates, and answers 429 for the others.
func (s *searchRelay) sendEveryOtherItem(r *http.Request, body []byte) (status int, answer []byte) {
	lines := slices.Collect(bytes.Lines(body))
	items := slices.Collect(slices.Chunk(lines, 2)) // an action and a document
	var sent []byte
	for i := 0; i < len(items); i += 2 {
		sent = append(sent, slices.Concat(items[i]...)...)
	}
	status, answer = s.send(r.Method, r.RequestURI, sent)
	if status != http.StatusOK {
		return status, answer
	}
	var applied struct{ Items []json.RawMessage }
	abortOnError(json.Unmarshal(answer, &applied))
	rejected := json.RawMessage(`{"create":{"status":429,"error":` + rejection + `}}`)
	outcomes := slices.Repeat([]json.RawMessage{rejected}, len(items))
	for i, outcome := range applied.Items {
		outcomes[2*i] = outcome
	}
	answer, err := json.Marshal(map[string]any{"errors": true, "items": outcomes})
	abortOnError(err)
	return status, answer
}
