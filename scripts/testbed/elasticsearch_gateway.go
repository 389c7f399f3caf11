package testbed

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
)

// pluginSettings pairs the index settings of the lifecycle plugins, which the stand-ins lack, with settings that every
// server takes and that have no effect: they exclude the nodes with an attribute that no node has.
var pluginSettings = [][2]string{
	{"index.lifecycle.name", "index.routing.allocation.exclude.lifecycle_name"},
	{"index.plugins.index_state_management.auto_manage", "index.routing.allocation.exclude.auto_manage"},
}

// An Interceptor answers a request in the server's place, or returns the status 0 to let it pass.
type Interceptor func(*http.Request) (status int, answer string)

// BehindGateway returns the same share of the server as a managed cluster would show it. The server then seems to
// know the settings of the lifecycle plugins, and intercept, unless it is nil, sees each request first.
func (a *Archive) BehindGateway(intercept Interceptor) *Archive {
	var inward, outward []string
	for _, pair := range pluginSettings {
		inward = append(inward, pair[0], pair[1])
		outward = append(outward, pair[1], pair[0])
	}
	relay := &searchRelay{url: a.URL, client: &http.Client{Transport: &http.Transport{}, Timeout: serverTimeout}}
	answer := func(r *http.Request) (int, string) {
		if intercept != nil {
			if status, answer := intercept(r); status != 0 {
				return status, answer
			}
		}
		body, err := io.ReadAll(r.Body)
		abortOnError(err)
		renamed := strings.NewReplacer(inward...).Replace(string(body))
		status, answer := relay.send(r.Method, r.RequestURI, []byte(renamed))
		return status, strings.NewReplacer(outward...).Replace(string(answer))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	a.t.Cleanup(func() {
		server.Close()
		relay.client.CloseIdleConnections()
	})
	behind := *a
	behind.URL = server.URL
	return &behind
}
