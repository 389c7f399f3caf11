package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A statementLoser loses one statement of a command. It spares those with which the command connects: that is tried
// only once, so that a wrong address is reported at once.
type statementLoser struct {
	connected atomic.Bool
	countdown atomic.Int64 // the statement that takes this to zero is lost
}

func (l *statementLoser) loseNth(nth int64) {
	l.connected.Store(false)
	l.countdown.Store(nth)
}

func (l *statementLoser) hasLost() bool { return l.countdown.Load() <= 0 }

func (l *statementLoser) pickFault(message testbed.Message) testbed.Fault {
	if message == testbed.Identify {
		l.connected.Store(true)
	}
	if message == testbed.Statement && l.connected.Load() && l.countdown.Add(-1) == 0 {
		return testbed.LoseRequest
	}
	return testbed.NoFault
}

// The soak loses statements at random. This test loses each in turn.
func TestNoSingleLostStatementStopsARun(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE INDEX FOR (e:Event) ON (e.at)")
	fillEvents(source)
	original := source.Fingerprint()
	var loser statementLoser
	url := testbed.BoltFaultProxy(t, source.URL, loser.pickFault)
	s.setEnv("COLDGRAPH_NEO4J_URL", url)
	s.setEnv("COLDGRAPH_INTO_PASSWORD", source.Password)

	// runLosing reports whether the command had an nth statement.
	runLosing := func(nth int64, args ...string) bool {
		t.Logf("%v loses statement %d", args, nth)
		loser.loseNth(nth)
		s.run(exitOK, args...)
		return loser.hasLost()
	}
	for nth := int64(1); ; nth++ {
		purgeLost := runLosing(nth, "archive", "--delete", "--yes", "--label", "Event")
		if left := graphSize(source); left != 1 {
			t.Fatalf("%d entities are left", left)
		}
		restoreLost := runLosing(nth, "restore", "--all", "--yes", "--hold", "0")
		requireGraph(t, source, original)
		if !purgeLost && !restoreLost {
			break
		}
	}
	for nth := int64(1); ; nth++ {
		source.Wipe()
		loadLost := runLosing(nth, "restore", "--all", "--yes", "--into", url)
		requireGraph(t, source, original)
		if !loadLost {
			break
		}
	}
}
