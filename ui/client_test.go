package ui

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// A response is what the site answered, with methods that assert on it.
type response struct {
	*httptest.ResponseRecorder
	t           testing.TB
	requestLine string
}

// sendAnonymous sends a request such as "GET /" without the token. The headers are pairs of a name and a value. The
// body is declared as a form, which the API ignores.
func (f *fixture) sendAnonymous(requestLine, body string, headers ...string) response {
	method, target, _ := strings.Cut(requestLine, " ")
	address := "http://localhost:8080" + target
	request := httptest.NewRequestWithContext(f.t.Context(), method, address, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	f.ServeHTTP(recorder, request)
	return response{ResponseRecorder: recorder, t: f.t, requestLine: requestLine}
}

// send is sendAnonymous with the token.
func (f *fixture) send(requestLine, body string, headers ...string) response {
	withToken := append([]string{"Authorization", "Bearer " + testToken}, headers...)
	return f.sendAnonymous(requestLine, body, withToken...)
}

// logIn follows a login URL, and returns the session cookie.
func (f *fixture) logIn(token string) *http.Cookie {
	f.t.Helper()
	loggedIn := f.sendAnonymous("GET /login?token="+url.QueryEscape(token), "").is(http.StatusSeeOther)
	return loggedIn.Result().Cookies()[0]
}

// A visitor sends requests with the headers that say who they are.
type visitor struct {
	*fixture
	headers []string
}

func (v visitor) send(requestLine, body string) response {
	return v.sendAnonymous(requestLine, body, v.headers...)
}

// at returns the same visitor at another process.
func (v visitor) at(other *fixture) visitor { return visitor{fixture: other, headers: v.headers} }

func (f *fixture) tokenHolder() visitor {
	return visitor{fixture: f, headers: []string{"Authorization", "Bearer " + testToken}}
}

// visitProvider begins a company login. It returns the request line with which the provider sends the browser back, and
// the cookie that the browser then has.
func (f *fixture) visitProvider(name string, groups ...string) (callback, cookie string) {
	f.t.Helper()
	f.provider.Expect(name, groups...)
	begun := f.sendAnonymous("GET /login/company?next=/archive", "").is(http.StatusSeeOther)
	request := must(http.NewRequestWithContext(f.t.Context(), http.MethodGet, begun.Header().Get("Location"), nil))
	answer := must(http.DefaultTransport.RoundTrip(request))
	defer answer.Body.Close()
	return "GET " + must(answer.Location()).RequestURI(), begun.Result().Cookies()[0].String()
}

// logInAs goes through the company login.
func (f *fixture) logInAs(name string, groups ...string) visitor {
	f.t.Helper()
	callback, attempt := f.visitProvider(name, groups...)
	loggedIn := f.sendAnonymous(callback, "", "Cookie", attempt)
	loggedIn.redirectsTo("/archive")
	cookies := loggedIn.Result().Cookies()
	return visitor{fixture: f, headers: []string{"Cookie", cookies[len(cookies)-1].String()}}
}

// is requires a status, and each phrase in the body.
func (r response) is(status int, phrases ...string) response {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("%.100s: status %d, want %d\n%.3000s", r.requestLine, r.Code, status, r.Body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Body.String(), phrase) {
			r.t.Errorf("%.100s does not say %q:\n%.6000s", r.requestLine, phrase, r.Body)
		}
	}
	return r
}

// lacks requires that none of the phrases is in the body.
func (r response) lacks(phrases ...string) response {
	r.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.Body.String(), phrase) {
			r.t.Errorf("%.100s says %q", r.requestLine, phrase)
		}
	}
	return r
}

func (r response) redirectsTo(location string) {
	r.t.Helper()
	r.is(http.StatusSeeOther)
	if got := r.Header().Get("Location"); got != location {
		r.t.Errorf("%s redirects to %q, want %q", r.requestLine, got, location)
	}
}

// decoded returns the JSON body of a response.
func decoded[T any](r response) T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal(r.Body.Bytes(), &value); err != nil {
		r.t.Fatalf("%s: %v in %s", r.requestLine, err, r.Body)
	}
	return value
}
