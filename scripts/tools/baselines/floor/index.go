package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"regexp"
	"time"
)

var (
	client   = &http.Client{Timeout: 5 * time.Minute}
	scrollID = regexp.MustCompile(`"_scroll_id":"[^"]+"`)
)

// index is a throw-away index with the least mapping that a time range needs. Its answers are searched, never parsed.
type index struct{ server, path string }

func createIndex(server string) index {
	x := index{server: server, path: fmt.Sprintf("/floor-%d", time.Now().UnixMilli())}
	x.call(http.MethodPut, x.path, []byte(`{
		"settings": {"number_of_replicas": 0, "refresh_interval": -1},
		"mappings": {"dynamic": "strict", "properties": {
			"id": {"type": "long"},
			"time": {"type": "date", "format": "epoch_millis"},
			"body": {"type": "object", "enabled": false}}}}`))
	return x
}

func (x index) write(bulk []byte) {
	answer := x.call(http.MethodPost, x.path+"/_bulk?filter_path=errors", bulk)
	if bytes.Contains(answer, []byte("true")) {
		log.Fatal("Elasticsearch refused a document")
	}
}

func (x index) refresh() { x.call(http.MethodPost, x.path+"/_refresh", nil) }

func (x index) drop() { x.call(http.MethodDelete, x.path, nil) }

// scroll reads the documents on one side of a time, and counts them. The comparison is "lt" or "gte".
func (x index) scroll(comparison string, millis int64) int {
	const search = `{"size":%d,"sort":["_doc"],"query":{"range":{"time":{%q:%d}}}}`
	page := x.call(http.MethodPost, x.path+"/_search?scroll=1m", fmt.Appendf(nil, search, pageSize, comparison, millis))
	total := 0
	for {
		hits := bytes.Count(page, []byte(`"_source":`))
		if hits == 0 {
			return total
		}
		total += hits
		// The answer calls the member _scroll_id, and the request scroll_id.
		idMember := bytes.Replace(scrollID.Find(page), []byte("_"), nil, 1)
		page = x.call(http.MethodPost, "/_search/scroll", fmt.Appendf(nil, `{"scroll":"1m",%s}`, idMember))
	}
}

func (x index) call(method, path string, body []byte) []byte {
	request := must(http.NewRequest(method, x.server+path, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept-Encoding", "identity")
	response, err := client.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	answer := must(io.ReadAll(response.Body))
	_ = response.Body.Close()
	if response.StatusCode != http.StatusOK {
		log.Fatalf("%s %s: %.300s", method, path, answer)
	}
	return answer
}
