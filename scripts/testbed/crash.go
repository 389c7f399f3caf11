package testbed

import (
	"net/http"
	"testing"
	"time"
)

// Crash kills the server and starts it again, and returns once its database answers. No other test may be using it.
func (g *Graph) Crash() {
	g.t.Helper()
	crash(g.t, g.Container, g.ping)
}

// Crash kills the server and starts it again, and returns once its shards answer. No other test may be using it.
func (a *Archive) Crash() {
	a.t.Helper()
	const health = "/_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards=true"
	crash(a.t, variable(a.t, "ELASTICSEARCH_CONTAINER"), func() error {
		_, err := a.try(http.MethodGet, health, "")
		return err
	})
}

func crash(t testing.TB, container string, ping func() error) {
	t.Helper()
	docker(t, "restart", "-t", "0", container)
	if err := awaitContainer(t, container, 250*time.Millisecond, ping); err != nil {
		t.Fatalf("%s did not come back: %v", container, err)
	}
}
