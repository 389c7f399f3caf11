package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// reserveUIPort gives the site a port for its page, and returns the page's address.
func (s *site) reserveUIPort() string {
	listen := closedPort(s.t)
	s.setEnv("COLDGRAPH_UI_LISTEN", listen)
	return "http://" + listen
}

// A printedLogin is what `ui --print-login --json` prints.
type printedLogin struct{ URL, Token string }

// exchange sends a request, and returns the whole answer. Each request has a connection of its own, since the server
// may have restarted, or the next request may go to another replica.
func exchange(request *http.Request) (status int, body string, err error) {
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text), nil
}

// newRequest carries the page's token, unless that is empty.
func newRequest(method, url, token, body string) *http.Request {
	request, _ := http.NewRequest(method, url, strings.NewReader(body))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request
}

// httpCall sends a request without a body. The status is 0 if nothing answers.
func httpCall(method, url, token string) (status int, body string) {
	status, body, _ = exchange(newRequest(method, url, token, ""))
	return status, body
}

func httpGet(url, token string) (status int, body string) {
	return httpCall(http.MethodGet, url, token)
}

func httpStatus(url, token string) int {
	status, _ := httpGet(url, token)
	return status
}

// awaitHTTPStatus also waits for a server that does not listen yet.
func awaitHTTPStatus(t *testing.T, url, token string, want int) {
	t.Helper()
	eventually(t, fmt.Sprint(url, " answers ", want), func() bool { return httpStatus(url, token) == want })
}
