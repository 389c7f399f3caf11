package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// commitFaultProxy relays Bolt to a graph, and returns the URL for clients. It asks pickFault about each commit,
// counted from 1.
func commitFaultProxy(t *testing.T, graph *testbed.Graph, pickFault func(commit int64) testbed.Fault) string {
	t.Helper()
	var commits atomic.Int64
	return testbed.BoltFaultProxy(t, graph.URL, func(message testbed.Message) testbed.Fault {
		if message != testbed.Commit {
			return testbed.NoFault
		}
		return pickFault(commits.Add(1))
	})
}

// flakyCommits loses the first of every three commits, and the answer to the second.
func flakyCommits(commit int64) testbed.Fault {
	switch commit % 3 {
	case 1:
		return testbed.LoseRequest
	case 2:
		return testbed.LoseAnswer
	}
	return testbed.NoFault
}

// unansweredCommit returns the fault of a commit that the client hears no answer to. If made, the server applies it.
func unansweredCommit(made bool) testbed.Fault {
	if made {
		return testbed.LoseAnswer
	}
	return testbed.LoseRequest
}

// dieAtCommit kills a command when it sends its n-th commit, which the server applies only if made. The function that
// starts the command gets the URL by which to reach the graph.
func dieAtCommit(t *testing.T, graph *testbed.Graph, n int64, made bool, start func(url string) *process) {
	t.Helper()
	started := make(chan *process, 1)
	url := commitFaultProxy(t, graph, func(commit int64) testbed.Fault {
		if commit != n {
			return testbed.NoFault
		}
		(<-started).kill()
		return unansweredCommit(made)
	})
	p := start(url)
	started <- p
	p.expect(exitKilled)
}
