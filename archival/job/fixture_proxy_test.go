package job

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
)

const (
	passOn           = 0 // the status by which an interceptor lets a request through
	linesPerBulkItem = 2 // an action and a document
)

// interceptArchive puts a proxy before the archive. It answers each request as intercept says, or passes it on.
func (f *fixture) interceptArchive(intercept func(request *http.Request, body []byte) (status int, answer string)) {
	target, err := url.Parse(f.server.URL)
	f.check(err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		status, answer := intercept(request, body)
		if status != passOn {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, answer)
			return
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, request)
	}))
	f.t.Cleanup(proxy.Close)
	f.connect(f.URL, proxy.URL)
}

func isBulk(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/_bulk") }

// refuseRequest answers a whole request with 429.
func refuseRequest(cause string) (int, string) {
	return http.StatusTooManyRequests, `{"error": {"root_cause": [` + cause + `]}, "status": 429}`
}

// refuseItems accepts a bulk request, and answers each of its items with 429.
func refuseItems(body []byte, cause string) (int, string) {
	item := `{"create": {"status": 429, "error": ` + cause + `}}`
	items := slices.Repeat([]string{item}, bytes.Count(body, []byte("\n"))/linesPerBulkItem)
	return http.StatusOK, `{"errors": true, "items": [` + strings.Join(items, ",") + `]}`
}

// pressureError is a refusal for indexing pressure, in the words of Elasticsearch 8.19 and 9.1.
func pressureError(stage string, held, own, limit int) string {
	return fmt.Sprintf(`{"type": "es_rejected_execution_exception", "reason": "rejected execution of %s operation `+
		`[coordinating_and_primary_bytes=%d, replica_bytes=0, all_bytes=%[2]d, %[1]s_operation_bytes=%[3]d, `+
		`max_%[1]s_bytes=%[4]d]"}`, stage, held, own, limit)
}

// breakerError is a circuit breaker's refusal, in the words of Elasticsearch 8.19 and 9.1.
func breakerError(name string, wanted, limit int) string {
	return fmt.Sprintf(`{"type": "circuit_breaking_exception", "reason": "[%s] Data too large, `+
		`data for [<http_request>] would be [%d/1mb], which is larger than the limit of [%d/1mb]"}`,
		name, wanted, limit)
}
