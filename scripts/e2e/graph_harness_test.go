package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func requireGraph(t *testing.T, graph *testbed.Graph, want []string) {
	t.Helper()
	if got := graph.Fingerprint(); !slices.Equal(got, want) {
		t.Fatalf("the graph has %d entities, want %d:\n%.3000s", len(got), len(want), cmp.Diff(want, got))
	}
}

func requireCount(t *testing.T, graph *testbed.Graph, pattern string, want int64) {
	t.Helper()
	if got := graph.Int("MATCH " + pattern + " RETURN count(*)"); got != want {
		t.Errorf("%s matches %d times, want %d", pattern, got, want)
	}
}

// nodeCount counts the nodes but for coldgraph's markers.
func nodeCount(graph *testbed.Graph) int64 {
	return graph.Int("MATCH (n) WHERE NOT n:_Coldgraph RETURN count(n)")
}

func graphSize(graph *testbed.Graph) int64 {
	return nodeCount(graph) + graph.Int("MATCH ()-[r]->() RETURN count(r)")
}

func hiddenNodes(graph *testbed.Graph) int64 {
	return graph.Int("MATCH (n:_ColdgraphPurged) RETURN count(n)")
}

// storeID returns what --new-store takes.
func storeID(graph *testbed.Graph) string {
	return fmt.Sprint(graph.Run("CALL db.info() YIELD id")[0]["id"])
}

// requireGraphIs is requireGraph for a graph of the oracle's, whose comparison also tells equal nodes apart.
func requireGraphIs(t *testing.T, graph *testbed.Graph, want oracle.Graph) {
	t.Helper()
	if diff := oracle.Diff(want, oracle.ReadSource(graph)); diff != "" {
		t.Errorf("the graph differs:\n%s", diff)
	}
}
