package job

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const mebibyte = 1 << 20

// fillWithALargeNode makes 100 small events, and one whose text takes so many bytes as JSON. The text is of control
// characters, which take six bytes each there, since the tests' Neo4j allows a transaction little memory.
func (r *rig) fillWithALargeNode(size int) {
	texts := map[string]any{"small": strings.Repeat("x", 1000), "large": strings.Repeat("\x01", size/6)}
	const small = "UNWIND range(1, 100) AS i CREATE (:Event {name: 'small', i: i, at: OLD, text: $small})"
	r.Run(dates.Replace(small), texts)
	r.Run(dates.Replace("CREATE (:Event {name: 'large', at: OLD, text: $large})"), texts)
}

// keptTheLargeNode checks that all else went, and that the report names the node with these phrases.
func (r *rig) keptTheLargeNode(report *runs.Report, phrases ...string) {
	r.t.Helper()
	r.shows("the source", r.live(), "large")
	equal(r.t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptNotArchivable: 1})
	equal(r.t, "incomplete", report.Incomplete(), 1)
	if len(report.Problems) == 0 {
		r.t.Error("the node is not named")
	}
	for _, problem := range report.Problems {
		equal(r.t, "the id", problem.ID, r.id("large"))
		for _, phrase := range phrases {
			if !strings.Contains(problem.Detail, phrase) {
				r.t.Errorf("%q does not say %q", problem.Detail, phrase)
			}
		}
	}
}

// relay puts a proxy before the archive. It passes on each request for which intercept returns no status.
func (r *rig) relay(intercept func(request *http.Request, body []byte) (status int, answer string)) {
	target, err := url.Parse(r.server.URL)
	r.check(err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if status, answer := intercept(request, body); status != 0 {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, answer)
			return
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, request)
	}))
	r.t.Cleanup(proxy.Close)
	r.connect(r.URL, proxy.URL)
}

// pressureError and breakerError are in the words of Elasticsearch 8.19 and 9.1.
func pressureError(stage string, held, own, limit int) string {
	return fmt.Sprintf(`{"type": "es_rejected_execution_exception", "reason": "rejected execution of %s operation `+
		`[coordinating_and_primary_bytes=%d, replica_bytes=0, all_bytes=%[2]d, %[1]s_operation_bytes=%[3]d, `+
		`max_%[1]s_bytes=%[4]d]"}`, stage, held, own, limit)
}

func breakerError(name string, wanted, limit int) string {
	return fmt.Sprintf(`{"type": "circuit_breaking_exception", "reason": "[%s] Data too large, `+
		`data for [<http_request>] would be [%d/1mb], which is larger than the limit of [%d/1mb]"}`,
		name, wanted, limit)
}

func refuseRequest(cause string) (int, string) {
	return http.StatusTooManyRequests, `{"error": {"root_cause": [` + cause + `]}, "status": 429}`
}

func refuseItems(body []byte, cause string) (int, string) {
	items := strings.Repeat(`,{"create": {"status": 429, "error": `+cause+`}}`, bytes.Count(body, []byte("\n"))/2)
	return http.StatusOK, `{"errors": true, "items": [` + items[1:] + `]}`
}

func isBulk(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/_bulk") }

// The small nodes together pass the limit too, so they go only if their request is split.
func TestANodeThatTheServerCannotStore(t *testing.T) {
	const limit = 50_000
	for setting, refuse := range map[string]func(body []byte) (int, string){
		"indexing_pressure.memory.limit": func(body []byte) (int, string) {
			return refuseRequest(pressureError("coordinating", 0, len(body), limit))
		},
		"a larger heap": func(body []byte) (int, string) {
			return refuseItems(body, pressureError("primary", len(body), len(body), 2*limit))
		},
		"network.breaker.inflight_requests.limit": func(body []byte) (int, string) {
			return refuseRequest(breakerError("inflight_requests", 2*len(body), 2*limit))
		},
		"http.max_content_length": func([]byte) (int, string) { return http.StatusRequestEntityTooLarge, "" },
	} {
		t.Run(setting, func(t *testing.T) {
			r := newRig(t, eventRule)
			r.fillWithALargeNode(limit + 10_000)
			var alone atomic.Int64
			r.relay(func(request *http.Request, body []byte) (int, string) {
				if !isBulk(request) || len(body) <= limit {
					return 0, ""
				}
				if bytes.Count(body, []byte("\n")) == 2 {
					alone.Add(1)
				}
				return refuse(body)
			})
			r.keptTheLargeNode(r.purge(), "too large for Elasticsearch to store", setting)
			equal(t, "its tries, by the copy and the purge", alone.Load(), 2)
		})
	}
}

// readsTheLargeNode recognizes a scroll over the sources of the largest documents, which come one to a page.
func readsTheLargeNode(request *http.Request, body []byte) bool {
	return request.URL.Query().Has("scroll") && bytes.Contains(body, []byte(`"size":1,`))
}

func TestANodeThatTheServerCannotReturn(t *testing.T) {
	cause := breakerError("request", 3*mebibyte, 2*mebibyte)
	for name, refuse := range map[string]func() (int, string){
		"one shard": func() (int, string) { return refuseRequest(cause) },
		"one of two": func() (int, string) {
			return http.StatusOK, `{"_shards": {"total": 2, "successful": 1, "failures": [{"reason": ` + cause + `}]}}`
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, eventRule)
			r.fillWithALargeNode(3 * mebibyte)
			r.relay(func(request *http.Request, body []byte) (int, string) {
				if readsTheLargeNode(request, body) {
					return refuse()
				}
				return 0, ""
			})
			r.keptTheLargeNode(r.purge(), "too large for Elasticsearch to return", "indices.breaker.request.limit")
			equal(t, "documents", r.server.Count(r.server.Prefix+"-node-event"), 101)
		})
	}
}

func TestABusyServerKeepsNoLargeNode(t *testing.T) {
	const limit = 5 * mebibyte
	r := newRig(t, eventRule)
	r.fillWithALargeNode(3 * mebibyte)
	var writes, reads atomic.Int64
	r.relay(func(request *http.Request, body []byte) (int, string) {
		switch {
		case isBulk(request) && len(body) > 3*mebibyte && writes.Add(1) <= 10:
			return refuseRequest(pressureError("coordinating", limit, len(body), limit))
		case readsTheLargeNode(request, body) && reads.Add(1) <= 2:
			return refuseRequest(breakerError("request", limit+1, limit))
		}
		return 0, ""
	})
	equal(t, "incomplete", r.purge().Incomplete(), 0)
	r.shows("the source", r.live(), "")
	if writes.Load() <= 10 || reads.Load() <= 2 {
		t.Errorf("only %d writes and %d reads met the proxy", writes.Load(), reads.Load())
	}
}

func TestALargeNodeOnASmallHeap(t *testing.T) {
	testbed.SkipUnlessLong(t)
	server := testbed.StartElasticsearch(t, "512m")
	r := newRig(t, eventRule)
	r.server = server.Archive
	r.connect(r.URL, server.URL)
	r.fillWithALargeNode(60 * mebibyte)
	r.keptTheLargeNode(r.purge(), "at 60 MiB", "the limit is 51.2 MiB", "indexing_pressure.memory.limit")
}
