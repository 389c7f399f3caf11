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
	fillEvents(s.useSource(testbed.Neo4j(t)))
	var copied, blocked atomic.Bool
	// The archive is blocked at the first save after the run has been stored as finished.
	pickFault := func(message testbed.Message) testbed.Fault {
		if message == testbed.Bulk {
			copied.Store(true)
		}
		if message == testbed.Save && copied.Load() && !blocked.Load() {
			reports := s.archive.Do("GET", s.archive.Prefix+"-state/_search?q=kind:run", "")
			if strings.Contains(string(reports), `"finished"`) {
				s.blockArchive("true")
				blocked.Store(true)
			}
		}
		return testbed.NoFault
	}
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", testbed.SearchFaultProxy(t, s.archive.URL, 100, pickFault))
	s.run(exitFailed, "archive").says("disk is full")
	s.blockArchive("null")
	s.run(exitOK, "archive")
}

func TestALongOutageAfterACommitLosesNoReceipt(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.StartNeo4j(t, nil))
	fillEvents(source)
	const outageLength = 105 * time.Second // longer than one wait for the server
	var firstCommit atomic.Pointer[time.Time]
	url := testbed.BoltFaultProxy(t, source.URL, func(message testbed.Message) testbed.Fault {
		if message == testbed.Commit {
			isFirst := firstCommit.CompareAndSwap(nil, new(time.Now()))
			if isFirst {
				return testbed.LoseAnswer
			}
		}
		if began := firstCommit.Load(); began != nil && time.Since(*began) < outageLength {
			return testbed.LoseRequest
		}
		return testbed.NoFault
	})
	s.withEnv("COLDGRAPH_NEO4J_URL", url).run(exitFailed, "archive", "--delete", "--yes").says("cannot reach Neo4j")
	s.purge()
	s.restore(exitOK, 30, 30, "--all")
}

// blockArchive sets the block that Elasticsearch sets at its flood stage, or with "null" lifts it.
func (s *site) blockArchive(value string) {
	s.archive.Do("PUT", s.archive.Prefix+"-*/_settings", `{"index.blocks.read_only_allow_delete": `+value+`}`)
}

func TestAConnectionThatFallsSilentIsGivenUp(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.StartNeo4j(t, nil)) // the shared one would be held for minutes
	fillEvents(source)
	var committed, written atomic.Bool
	ended := make(chan struct{})
	defer close(ended)
	// The first commit and the first bulk get no answer until the test ends.
	pickFault := func(message testbed.Message) testbed.Fault {
		firstCommit := message == testbed.Commit && !committed.Swap(true)
		firstBulk := message == testbed.Bulk && !written.Swap(true)
		if firstCommit || firstBulk {
			<-ended
			return testbed.LoseRequest
		}
		return testbed.NoFault
	}
	s.setEnv("COLDGRAPH_NEO4J_URL", testbed.BoltFaultProxy(t, source.URL, pickFault))
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", testbed.SearchFaultProxy(t, s.archive.URL, 100, pickFault))
	t.Log(&s.run(exitOK, "archive", "--delete", "--yes").says("a commit was not answered").stderr)
	if left := graphSize(source); left != 1 {
		t.Errorf("%d entities are left", left)
	}
}
