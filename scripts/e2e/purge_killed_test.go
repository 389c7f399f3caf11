package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A purge of two batches has seven commits at least: two of each step, and for a late write to the first batch one that
// puts it back and one more of each step. The process is killed just before and just after each of them.
func TestKilledAtEveryCommit(t *testing.T) {
	const fewestCommits = 7
	reached := true
	for commit := int64(1); reached; commit++ {
		for _, made := range []bool{false, true} {
			// The short run tries the first four commits: odd ones made, and even ones not.
			inShortRun := commit <= 4 && made == (commit%2 == 1)
			if !testbed.Long() && !inShortRun {
				reached = commit <= 4
				continue
			}
			t.Run(fmt.Sprintf("commit %d, made %v", commit, made), func(t *testing.T) {
				reached = false // A test that always fails or is skipped must end the loop too.
				reached = killAtCommit(t, commit, made)
				if !reached && commit <= fewestCommits {
					t.Error("the purge ended before that commit, so nothing was killed")
				}
			})
		}
	}
}

// killAtCommit reports whether the purge came as far as that commit.
func killAtCommit(t *testing.T, killAt int64, made bool) bool {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`CREATE (h:Hub {uuid: 0}) WITH h UNWIND range(1, 20) AS i
		CREATE (:Event {uuid: i, at: date('2020-01-01')})-[:ON]->(h)`)
	late := source.Begin("RETURN 1")
	var written atomic.Bool
	writeOnce := func() {
		alreadyWritten := written.Swap(true)
		if !alreadyWritten {
			late.Run("MATCH (e:_ColdgraphPurged) WITH e ORDER BY id(e) LIMIT 1 SET e.late = true")
			late.Commit()
		}
	}
	started := make(chan *process, 1)
	url := commitFaultProxy(t, source, func(commit int64) testbed.Fault {
		if commit == 2 {
			writeOnce()
		}
		if commit != killAt {
			return testbed.NoFault
		}
		(<-started).kill()
		return unansweredCommit(made)
	})
	p := s.withEnv("COLDGRAPH_NEO4J_URL", url).start("archive", "--delete", "--yes")
	started <- p
	if p.wait() == exitOK {
		return false
	}
	p.expect(exitKilled)
	eventually(t, "its transactions have ended", func() bool {
		return source.Int("SHOW TRANSACTIONS YIELD metaData WHERE metaData.purge IS NOT NULL RETURN count(*)") == 0
	})
	writeOnce()
	killed := s.lastRun()
	gone := 20 - source.Int("MATCH (e:Event) RETURN count(e)")
	if killed.Nodes.Deleted+killed.Unsettled.Nodes < gone {
		t.Errorf("%d nodes are gone, and the report has %+v and %+v", gone, killed.Nodes, killed.Unsettled)
	}
	if killed.Unsettled.Nodes > 0 {
		s.run(exitOK, "status", "--run", killed.Run.String()).says("is not counted yet")
	}

	lateWrites := source.Int("MATCH (e {late: true}) RETURN count(e)")
	report := s.purge()
	for _, counts := range []runs.Counts{report.Nodes, report.Relationships} {
		counts.PutBack = 0 // depends on where the kill fell
		if counts != (runs.Counts{Due: 20, Written: 20, Seen: 20, Deleted: 20}) {
			t.Errorf("the report says %+v", counts)
		}
	}
	if left := graphSize(source); left != 1 || report.Run != killed.Run || report.Unsettled.Total() != 0 {
		t.Errorf("%d entities are left, %d of them hidden, after %+v", left, hiddenNodes(source), report)
	}
	s.run(exitOK, "verify")
	s.restore(exitOK, 20, 20, "--run", report.Run.String())
	requireCount(t, source, "(:Event)-[:ON]->(:Hub)", 20)
	requireCount(t, source, "(:Event {late: true})", max(lateWrites, min(killAt-1, 1)))
	return true
}

func TestARunThatWasPassedOverDoesNotPromiseToResume(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	original := source.Fingerprint()
	dieAtCommit(t, source, 1, true, func(url string) *process {
		return s.withEnv("COLDGRAPH_NEO4J_URL", url).start("archive", "--delete", "--yes")
	})
	run := s.lastRun().Run.String()
	eventually(t, "the report shows the open batch", func() bool {
		shown := s.run(exitOK, "status", "--run", run).stdout.String()
		return strings.Contains(shown, "up to 10 nodes and 10 relationships more may have been deleted")
	})
	s.restore(exitOK, 10, 10, "--run", run)
	requireGraph(t, source, original)
	shown := s.run(exitOK, "status", "--run", run).says("abandoned")
	if strings.Contains(shown.stdout.String(), "resumes") {
		t.Error(&shown.stdout)
	}
	s.run(exitOK, "verify")
}

// The commit outlives the process that sent it, and its own time limit. Whoever takes over protects the writers.
func TestKilledWhileItsCommitIsHeldUp(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	locked := make(chan *testbed.OpenTransaction, 1)
	url := commitFaultProxy(t, source, func(commit int64) testbed.Fault {
		if commit == 1 {
			locked <- source.Begin("MATCH (h:Hub) SET h.seen = true")
		}
		return testbed.NoFault
	})
	p := s.withEnv("COLDGRAPH_NEO4J_URL", url).start("archive", "--delete", "--yes")
	open := <-locked
	namesIt := func(log string) bool { return strings.Contains(log, open.ID+" (user neo4j") }
	p.awaitLog("it names the transaction", namesIt)
	eventually(t, "status names it", func() bool { return namesIt(s.run(exitOK, "status").stdout.String()) })
	p.kill()
	time.Sleep(time.Duration(testbed.Scale(0, 20)) * time.Second)

	next := s.start("archive", "--delete", "--yes", "--json")
	next.awaitLog("it names the transaction", namesIt)
	if _, err := source.Try("MATCH (e:Event)-[r]->() WITH r ORDER BY id(e) LIMIT 1 SET r.late = true"); err == nil {
		t.Error("a write to a relationship that is being deleted was acknowledged")
	}
	_ = open.TryCommit()
	want := runs.Counts{Due: 30, Written: 30, Seen: 30, Deleted: 30}
	if report := decode[runs.Report](next.expect(exitOK)); report.Nodes != want || graphSize(source) != 1 {
		t.Errorf("the report says %+v", report.Nodes)
	}
	s.run(exitOK, "verify")
}
