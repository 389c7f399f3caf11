package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// commitTrap relays Bolt to a graph, and returns its URL. It asks spring about each commit, counted from 1: whether the
// server gets it, and whether the client hears the answer.
func commitTrap(t *testing.T, graph *testbed.Graph, spring func(commit int64) (made, answered bool)) string {
	t.Helper()
	var commits atomic.Int64
	return testbed.BoltFaultProxy(t, graph.URL, func(message testbed.Message) testbed.Fault {
		if message != testbed.Commit {
			return testbed.NoFault
		}
		switch made, answered := spring(commits.Add(1)); {
		case !made:
			return testbed.LoseRequest
		case !answered:
			return testbed.LoseAnswer
		}
		return testbed.NoFault
	})
}

// dieAtCommit kills a command when it sends its n-th commit. The command gets the URL by which to reach the graph.
func dieAtCommit(t *testing.T, graph *testbed.Graph, n int64, made bool, start func(url string) *process) {
	t.Helper()
	started := make(chan *process, 1)
	p := start(commitTrap(t, graph, func(commit int64) (bool, bool) {
		if commit == n {
			(<-started).kill()
		}
		return commit != n || made, commit != n
	}))
	started <- p
	p.expect(-1)
}
