package testbed

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// Archive is a test's own share of the Elasticsearch server.
type Archive struct {
	URL    string
	Prefix string // no other test has it

	t      testing.TB
	client *http.Client
}

// Elasticsearch returns a new prefix. When the test ends, every index whose name begins with it is deleted.
func Elasticsearch(t testing.TB) *Archive {
	t.Helper()
	a := &Archive{URL: variable(t, "ELASTICSEARCH_URL"), Prefix: "t" + randomName(), t: t, client: http.DefaultClient}
	a.Do(http.MethodGet, "/_cluster/health", "")
	t.Cleanup(a.DeleteIndices)
	return a
}

// DeleteIndices deletes every index whose name begins with the prefix.
func (a *Archive) DeleteIndices() {
	a.t.Helper()
	for _, index := range a.Indices() {
		a.Do(http.MethodDelete, "/"+url.PathEscape(index), "")
	}
}

// Do sends a request and returns the answer's body. Any status but 2xx fails the test.
func (a *Archive) Do(method, path, body string) []byte {
	a.t.Helper()
	answer, err := a.try(method, path, body)
	check(a.t, method+" "+path, err)
	return answer
}

func (a *Archive) try(method, path, body string) ([]byte, error) {
	ctx, cancel := timeoutContext()
	defer cancel()
	address := a.URL + "/" + strings.TrimPrefix(path, "/")
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // an idle connection would look like a leaked goroutine
	response, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s: %.2000s", response.Status, answer)
	}
	return answer, err
}

// Count refreshes an index, alias or pattern, given by its full name, and returns how many documents it holds.
func (a *Archive) Count(index string) int64 {
	a.t.Helper()
	a.Do(http.MethodPost, index+"/_refresh", "")
	var answer struct{ Count int64 }
	check(a.t, "count "+index, json.Unmarshal(a.Do(http.MethodGet, index+"/_count", ""), &answer))
	return answer.Count
}

// Indices returns the sorted names of the indices that begin with the prefix, hidden ones included.
func (a *Archive) Indices() []string {
	a.t.Helper()
	var indices map[string]any
	answer := a.Do(http.MethodGet, a.Prefix+"*/_settings/index.uuid?expand_wildcards=all", "")
	check(a.t, "list the indices", json.Unmarshal(answer, &indices))
	return slices.Sorted(maps.Keys(indices))
}
