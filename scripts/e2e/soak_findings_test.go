package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A run that reports success must not be resumed by the next command, which would then copy nothing.
func TestARunThatCannotRecordItsEndFails(t *testing.T) {
	s := newSite(t, eventSettings)
	fillEvents(s.use(testbed.Neo4j(t)))
	var copied, blocked atomic.Bool
	s.set("COLDGRAPH_ELASTICSEARCH_URL", testbed.SearchFaultProxy(t, s.archive.URL, 100, func(message testbed.Message) testbed.Fault {
		if message == testbed.Bulk {
			copied.Store(true)
		}
		if state := s.archive.Prefix + "-state"; message == testbed.Save && copied.Load() && !blocked.Load() &&
			strings.Contains(string(s.archive.Do("GET", state+"/_search?q=kind:run", "")), `"finished"`) {
			s.blockArchive("true")
			blocked.Store(true)
		}
		return testbed.NoFault
	}))
	s.run(1, "archive").says("disk is full")
	s.blockArchive("null")
	s.run(0, "archive")
}

func TestALongOutageAfterACommitLosesNoReceipt(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.use(testbed.StartNeo4j(t, nil))
	fillEvents(source)
	var since atomic.Pointer[time.Time]
	trapped := *s
	trapped.set("COLDGRAPH_NEO4J_URL", testbed.BoltFaultProxy(t, source.URL, func(message testbed.Message) testbed.Fault {
		if message == testbed.Commit && since.CompareAndSwap(nil, new(time.Now())) {
			return testbed.LoseAnswer
		}
		if began := since.Load(); began != nil && time.Since(*began) < 105*time.Second { // longer than one wait for the server
			return testbed.LoseRequest
		}
		return testbed.NoFault
	}))
	trapped.run(1, "archive", "--delete", "--yes").says("cannot reach Neo4j")
	s.purge()
	s.restore(0, 30, 30, "--all")
}

// blockArchive sets the block that Elasticsearch sets at its flood stage, or with "null" lifts it.
func (s *site) blockArchive(value string) {
	s.archive.Do("PUT", s.archive.Prefix+"-*/_settings", `{"index.blocks.read_only_allow_delete": `+value+`}`)
}

func TestAConnectionThatFallsSilentIsGivenUp(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.use(testbed.StartNeo4j(t, nil)) // the shared one would be held for minutes
	fillEvents(source)
	var committed, written atomic.Bool
	ended := make(chan struct{})
	defer close(ended)
	trap := func(message testbed.Message) testbed.Fault {
		if (message == testbed.Commit && !committed.Swap(true)) || (message == testbed.Bulk && !written.Swap(true)) {
			<-ended
			return testbed.LoseRequest
		}
		return testbed.NoFault
	}
	s.set("COLDGRAPH_NEO4J_URL", testbed.BoltFaultProxy(t, source.URL, trap))
	s.set("COLDGRAPH_ELASTICSEARCH_URL", testbed.SearchFaultProxy(t, s.archive.URL, 100, trap))
	t.Log(&s.run(0, "archive", "--delete", "--yes").says("a commit was not answered").stderr)
	if left := graphSize(source); left != 1 {
		t.Errorf("%d entities are left", left)
	}
}
