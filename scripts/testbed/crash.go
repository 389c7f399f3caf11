package testbed

import (
	"net/http"
	"testing"
	"time"
)

// Crash kills the server and starts it again, and returns once its database answers. No other test may be using it.
func (g *Graph) Crash() {
	g.t.Helper()
	crash(g.t, g.Container, func() bool {
		_, err := g.Try("MATCH (n) RETURN count(n)")
		return err == nil
	})
}

// Crash kills the server and starts it again, and returns once its shards answer. No other test may be using it.
func (a *Archive) Crash() {
	a.t.Helper()
	crash(a.t, variable(a.t, "ELASTICSEARCH_CONTAINER"), func() bool {
		_, err := a.try(http.MethodGet, "/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards=true", "")
		return err == nil
	})
}

func crash(t testing.TB, container string, answers func() bool) {
	t.Helper()
	docker(t, "restart", "-t", "0", container)
	for deadline := time.Now().Add(patience); !answers(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not come back", container)
		}
	}
}
