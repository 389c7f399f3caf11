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

// SearchFaultProxy relays requests to the Elasticsearch at url until the test ends, and returns the URL for clients. It cuts
// scrolls into pages of pageHits, so that a small archive has several.
func SearchFaultProxy(t testing.TB, url string, pageHits int, trap FaultPicker) string {
	t.Helper()
	relay := &searchRelay{url: url, pageHits: pageHits, trap: trap, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: patience}}
	server := httptest.NewServer(relay)
	t.Cleanup(func() {
		server.Close()
		relay.client.CloseIdleConnections()
	})
	return server.URL
}

type searchRelay struct {
	url      string
	pageHits int
	trap     FaultPicker
	client   *http.Client
}

func messageOf(r *http.Request) Message {
	switch path := r.URL.Path; {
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
	must(err)
	message := messageOf(r)
	if message == Search && r.URL.Query().Has("scroll") {
		body = s.withSmallPages(body)
	}
	var status int
	var answer []byte
	switch fate := s.trap(message); fate {
	case LoseRequest:
		panic(http.ErrAbortHandler)
	case LoseAnswer:
		s.send(r.Method, r.RequestURI, body)
		panic(http.ErrAbortHandler)
	case Throttle:
		status, answer = http.StatusTooManyRequests, []byte(`{"error":`+rejection+`,"status":429}`)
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

// must ends the client's connection after an error, as a server that is away would.
func must(err error) {
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

// send does not depend on the client, so a request that was sent is applied even if its sender dies.
func (s *searchRelay) send(method, uri string, body []byte) (status int, answer []byte) {
	request, err := http.NewRequest(method, s.url+uri, bytes.NewReader(body))
	must(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	must(err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	must(err)
	return response.StatusCode, answer
}

func (s *searchRelay) withSmallPages(body []byte) []byte {
	var query map[string]json.RawMessage
	must(json.Unmarshal(body, &query))
	if size, _ := strconv.Atoi(string(query["size"])); size > s.pageHits {
		query["size"] = json.RawMessage(strconv.Itoa(s.pageHits))
	}
	body, err := json.Marshal(query)
	must(err)
	return body
}

// sendEveryOtherItem applies the first, third and so on of a bulk of creates, and answers 429 for the others.
func (s *searchRelay) sendEveryOtherItem(r *http.Request, body []byte) (status int, answer []byte) {
	items := slices.Collect(slices.Chunk(slices.Collect(bytes.Lines(body)), 2))
	var sent []byte
	for i := 0; i < len(items); i += 2 {
		sent = append(sent, slices.Concat(items[i]...)...)
	}
	if status, answer = s.send(r.Method, r.RequestURI, sent); status != http.StatusOK {
		return status, answer
	}
	var applied struct{ Items []json.RawMessage }
	must(json.Unmarshal(answer, &applied))
	outcomes := slices.Repeat([]json.RawMessage{json.RawMessage(`{"create":{"status":429,"error":` + rejection + `}}`)}, len(items))
	for i, outcome := range applied.Items {
		outcomes[2*i] = outcome
	}
	answer, err := json.Marshal(map[string]any{"errors": true, "items": outcomes})
	must(err)
	return status, answer
}
