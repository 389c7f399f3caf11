package elastic

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAScrollOutlastsASecondOutage(t *testing.T) {
	const documents = 6
	defer func(usual time.Duration) { retryPolicy.Timeout = usual }(retryPolicy.Timeout)
	retryPolicy.Timeout = 200 * time.Millisecond
	server := testbed.Elasticsearch(t)
	index := server.Prefix + "-numbers"
	server.Do("POST", "/"+index+"/_bulk?refresh", strings.Repeat("{\"index\":{}}\n{}\n", documents))

	var pages atomic.Int64
	url := testbed.SearchFaultProxy(t, server.URL, 1, func(message testbed.Message) testbed.Fault {
		if message != testbed.Scroll {
			return testbed.NoFault
		}
		switch pages.Add(1) {
		case 3, 5: // The second attempt does not get as far as the first.
			return testbed.LoseRequest
		case 4:
			time.Sleep(2 * retryPolicy.Timeout)
		}
		return testbed.NoFault
	})
	archive, err := Connect(t.Context(), config.Elasticsearch{URL: []string{url}, Prefix: server.Prefix, Shards: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()

	seen := map[string]bool{}
	chunk := scanChunk{index: index, filter: and(), pageSize: documents}
	err = readWithRetry(t.Context(), chunk, archive.readChunk, func(hits []searchHit) error {
		for _, hit := range hits {
			seen[strings.Clone(hit.id)] = true
		}
		return nil
	})
	if err != nil || len(seen) != documents || pages.Load() < 5 {
		t.Errorf("got %d documents in %d pages, and the error %v", len(seen), pages.Load(), err)
	}
}
