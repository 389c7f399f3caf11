package neo4jdb

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestALongReadOutlastsASecondOutage(t *testing.T) {
	defer func(usual time.Duration) { retryPolicy.Timeout = usual }(retryPolicy.Timeout)
	retryPolicy.Timeout = 200 * time.Millisecond
	graph := *testbed.Neo4j(t)
	proxy, url := testbed.ProxyURL(t, graph.URL)
	graph.URL = url
	db := connectTo(t, &graph)

	const rows = 2 * recordsPerFetch
	attempts := 0
	err := Retry(t.Context(), func() error {
		attempts++
		if attempts == 3 {
			return nil
		}
		return db.stream(t.Context(), "UNWIND range(1, $rows) AS i RETURN i",
			parameters{"rows": rows}, func(row []any) error {
				if as[int64](row[0]) == 1 {
					time.Sleep(2 * retryPolicy.Timeout)
					proxy.Cut()
				}
				return nil
			})
	})
	if err != nil || attempts != 3 {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}
