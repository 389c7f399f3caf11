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

func hiddenNodes(graph *testbed.Graph) int64 {
	return graph.Int("MATCH (n:_ColdgraphPurged) RETURN count(n)")
}

// lastRun is the newest report that `status` shows.
func (s *site) lastRun() runs.Report {
	return decode[struct{ Runs []runs.Report }](s.run(0, "status", "--json")).Runs[0]
}

// A purge of two batches has seven commits at least: two of each step, and for a late write to the first batch one that
// puts it back and one more of each step. The process is killed just before and just after each of them.
func TestKilledAtEveryCommit(t *testing.T) {
	for commit, reached := int64(1), true; reached; commit++ {
		for _, made := range []bool{false, true} {
			if !testbed.Long() && (commit > 4 || made == (commit%2 == 0)) {
				reached = commit <= 4
				continue
			}
			t.Run(fmt.Sprintf("commit %d, made %v", commit, made), func(t *testing.T) { reached = killAtCommit(t, commit, made) })
		}
	}
}

// killAtCommit reports whether the purge came as far as that commit.
func killAtCommit(t *testing.T, fatal int64, made bool) bool {
	s := newSite(t, eventSettings)
	source := s.use(testbed.Neo4j(t))
	source.Run("CREATE (h:Hub {uuid: 0}) WITH h UNWIND range(1, 20) AS i CREATE (:Event {uuid: i, at: date('2020-01-01')})-[:ON]->(h)")
	late := source.Begin("RETURN 1")
	var written atomic.Bool
	write := func() {
		if !written.Swap(true) {
			late.Run("MATCH (e:_ColdgraphPurged) WITH e ORDER BY id(e) LIMIT 1 SET e.late = true")
			late.Commit()
		}
	}
	started := make(chan *process, 1)
	url := commitTrap(t, source, func(commit int64) (bool, bool) {
		if commit == 2 {
			write()
		}
		if commit == fatal {
			(<-started).kill()
		}
		return commit != fatal || made, commit != fatal
	})
	p := s.changed("COLDGRAPH_NEO4J_URL", url).start("archive", "--delete", "--yes")
	if started <- p; p.wait() == 0 {
		return false
	}
	p.expect(-1)
	eventually(t, "its transactions have ended", func() bool {
		return source.Int("SHOW TRANSACTIONS YIELD metaData WHERE metaData.purge IS NOT NULL RETURN count(*)") == 0
	})
	write()
	killed, gone := s.lastRun(), 20-source.Int("MATCH (e:Event) RETURN count(e)")
	if killed.Nodes.Deleted+killed.Unsettled.Nodes < gone {
		t.Errorf("%d nodes are gone, and the report has %+v and %+v", gone, killed.Nodes, killed.Unsettled)
	}
	if killed.Unsettled.Nodes > 0 {
		s.run(0, "status", "--run", killed.Run.String()).says("Unsettled")
	}

	lateWrites := source.Int("MATCH (e {late: true}) RETURN count(e)")
	report := s.purge()
	for _, counts := range []runs.Counts{report.Nodes, report.Relationships} {
		if counts.PutBack = 0; counts != (runs.Counts{Due: 20, Written: 20, Seen: 20, Deleted: 20}) {
			t.Errorf("the report says %+v", counts)
		}
	}
	if left := graphSize(source); left != 1 || report.Run != killed.Run || report.Unsettled.Total() != 0 {
		t.Errorf("%d entities are left, %d of them hidden, after %+v", left, hiddenNodes(source), report)
	}
	s.run(0, "verify")
	s.restore(0, 20, 20, "--run", report.Run.String())
	requireCount(t, source, "(:Event)-[:ON]->(:Hub)", 20)
	requireCount(t, source, "(:Event {late: true})", max(lateWrites, min(fatal-1, 1)))
	return true
}

func TestARunThatWasPassedOverDoesNotPromiseToResume(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.use(testbed.Neo4j(t))
	fillEvents(source)
	original := source.Fingerprint()
	dieAtCommit(t, source, 1, true, func(url string) *process {
		return s.changed("COLDGRAPH_NEO4J_URL", url).start("archive", "--delete", "--yes")
	})
	run := s.lastRun().Run.String()
	eventually(t, "the report shows the open batch", func() bool {
		return strings.Contains(s.run(0, "status", "--run", run).stdout.String(), "up to 10 nodes and 10 relationships more may have been deleted")
	})
	s.restore(0, 10, 10, "--run", run)
	requireGraph(t, source, original)
	if shown := s.run(0, "status", "--run", run).says("abandoned"); strings.Contains(shown.stdout.String(), "resumes") {
		t.Error(&shown.stdout)
	}
	s.run(0, "verify")
}

func TestAStagingCopyIsRefused(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	production := s.use(testbed.StartNeo4j(t, nil))
	fillEvents(production)
	original := production.Fingerprint()
	staging := production.Clone()
	staging.Run("MATCH (e:Event) SET e.masked = true")
	run := s.purge().Run.String()

	documents := s.archive.Count(s.archive.Prefix + "-*")
	onStaging := s.changed("COLDGRAPH_NEO4J_URL", staging.URL)
	onStaging.run(4, "archive").says("staging copy", "--rewound")
	onStaging.run(4, "restore", "--all", "--yes").says("staging copy")
	onStaging.run(0, "plan").says("marker REFUSES")
	if now := s.archive.Count(s.archive.Prefix + "-*"); now != documents {
		t.Errorf("%d documents became %d", documents, now)
	}
	s.restore(0, 30, 30, "--run", run)
	requireGraph(t, production, original)
}

func TestTheSourceGoesBackToABackup(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	production := s.use(testbed.StartNeo4j(t, nil))
	fillEvents(production)
	production.Run("MATCH (e:Event) WHERE e.uuid <= 10 SET e.at = date('2019-01-01')")
	original := production.Fingerprint()
	s.purge("--before", "2020")
	backup := production.Clone()
	// The backup lacks all of this: a purge of 2020, and a restore of both years.
	s.purge()
	s.restore(0, 30, 30, "--all", "--hold", "0")

	s.use(backup)
	s.run(4, "archive").says("went back to a backup")
	s.run(0, "plan", "--rewound").says("marker passes")
	if got := s.restore(0, 10, 10, "--all", "--hold", "0", "--rewound"); got.Nodes.Live != 20 || got.Relationships.Live != 20 {
		t.Errorf("%+v", got)
	}
	requireGraph(t, backup, original)
	s.run(0, "verify")
	s.purgesUnchanged(30, 30)
	s.archives(30, 30)
	s.restore(0, 30, 30, "--all")
	requireGraph(t, backup, original)
	s.changed("COLDGRAPH_NEO4J_URL", production.URL).run(4, "archive")
}

// The commit outlives the process that sent it, and its own time limit. Whoever takes over protects the writers.
func TestKilledWhileItsCommitIsHeldUp(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.use(testbed.Neo4j(t))
	fillEvents(source)
	locked := make(chan *testbed.OpenTransaction, 1)
	p := s.changed("COLDGRAPH_NEO4J_URL", commitTrap(t, source, func(commit int64) (bool, bool) {
		if commit == 1 {
			locked <- source.Begin("MATCH (h:Hub) SET h.seen = true")
		}
		return true, true
	})).start("archive", "--delete", "--yes")
	open := <-locked
	namesIt := func(log string) bool { return strings.Contains(log, open.ID+" (user neo4j") }
	p.awaitLog("it names the transaction", namesIt)
	eventually(t, "status names it", func() bool { return namesIt(s.run(0, "status").stdout.String()) })
	p.kill()
	time.Sleep(time.Duration(testbed.Scale(0, 20)) * time.Second)

	next := s.start("archive", "--delete", "--yes", "--json")
	next.awaitLog("it names the transaction", namesIt)
	if _, err := source.Try("MATCH (e:Event)-[r]->() WITH r ORDER BY id(e) LIMIT 1 SET r.late = true"); err == nil {
		t.Error("a write to a relationship that is being deleted was acknowledged")
	}
	_ = open.TryCommit()
	want := runs.Counts{Due: 30, Written: 30, Seen: 30, Deleted: 30}
	if report := decode[runs.Report](next.expect(0)); report.Nodes != want || graphSize(source) != 1 {
		t.Errorf("the report says %+v", report.Nodes)
	}
	s.run(0, "verify")
}
