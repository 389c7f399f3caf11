package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestRestoreKilledAtRandom(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, northwindSettings)
	source := s.useSource(testbed.Northwind(t))
	original := source.Fingerprint()
	random := rand.New(rand.NewPCG(7, 9))
	s.purge()
	for range 4 {
		killed := s.withEnv("COLDGRAPH_ARCHIVE_BATCH_SIZE", "25")
		for kill := range 6 {
			progress := random.Int64N(500) + 1
			until := min(graphSize(source)+progress, int64(len(original)))
			p := killed.start("restore", "--all", "--yes", "--hold", "0")
			eventually(t, "the restore has come far enough", func() bool { return graphSize(source) >= until })
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
			if kill%2 == 0 {
				p.kill()
			} else {
				_ = p.Process.Signal(syscall.SIGTERM)
				if p.wait() != exitOK {
					p.expect(exitInterrupted).says("the same command adds the rest")
				}
			}
			t.Logf("stopped at %d of %d entities", graphSize(source), len(original))
		}
		s.run(exitOK, "restore", "--all", "--yes", "--hold", "0")
		requireGraph(t, source, original)
		s.purgeUnchanged(560, 2024)
		s.requireArchived(560, 2024)
	}
	s.run(exitOK, "verify")
}

func TestRestoreKilledAtACommitThenArchived(t *testing.T) {
	s := newSite(t, readingSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillReadings(source)
	original := source.Fingerprint()
	s.purge()
	die := func(commit int64, made bool) {
		dieAtCommit(t, source, commit, made, func(url string) *process {
			return s.withEnv("COLDGRAPH_NEO4J_URL", url).start("restore", "--all", "--yes", "--hold", "0")
		})
	}

	// Unrelated nodes with the times of the lost batch take whatever ids are free.
	die(2, false)
	s.run(exitOK, "status").says("(restored ")
	source.Run(`UNWIND range(0, 240) AS i
		CREATE (:Reading {takenAt: datetime('2020-01-01T00:00:00Z') + duration({hours: 73 * i}), stranger: true})`)
	copied := decode[runs.Report](s.run(exitOK, "archive", "--json"))
	if copied.Nodes.Written != 241 || copied.Nodes.Unchanged != 100 {
		t.Errorf("after a lost batch: %+v", copied.Nodes)
	}
	source.Run("MATCH (n:Reading {stranger: true}) DELETE n")

	die(3, true) // the first of the relationships
	copied = decode[runs.Report](s.run(exitOK, "archive", "--json"))
	if copied.Relationships.Written != 0 || copied.Relationships.Unchanged != 100 {
		t.Errorf("after an unanswered commit: %+v", copied.Relationships)
	}
	s.restore(exitOK, 0, 141, "--all", "--hold", "0")
	requireGraph(t, source, original)
	s.requireArchived(2*241, 241)
}

func TestRestoreSettlesLostCommitsByLooking(t *testing.T) {
	s := newSite(t, readingSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillReadings(source)
	original := source.Fingerprint()
	s.purge()
	flaky := commitFaultProxy(t, source, flakyCommits)
	s.setEnv("COLDGRAPH_NEO4J_URL", flaky)
	s.restore(exitOK, 241, 241, "--all", "--hold", "0")
	requireGraph(t, source, original)
	s.useSource(source)
	s.purgeUnchanged(241, 241)

	source.Wipe()
	s.setEnv("COLDGRAPH_INTO_PASSWORD", source.Password)
	s.restore(exitOK, 241+6, 241, "--all", "--context", "linked", "--into", flaky)
}

func TestRestoreKeepsToTheRate(t *testing.T) {
	s := newSite(t, readingSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillReadings(source)
	s.purge()
	s.setEnv("COLDGRAPH_ARCHIVE_MAX_RATE", "100")
	began := time.Now()
	s.restore(exitOK, 121, 121, "--from", "2020", "--to", "2020")
	if took := time.Since(began); took < 1400*time.Millisecond {
		t.Errorf("242 entities at 100 a second took %s", took)
	}
}

func TestRestoreFitsASmallServer(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, "archive: {before: 2022, max_delete_percent: 100, rules: [{label: Page, time: at}]}")
	source := s.useSource(testbed.StartNeo4j(t, map[string]string{"NEO4J_db_memory_transaction_max": "64m"}))
	for batch := range 20 {
		source.Run(`UNWIND range(1, 50) AS i CREATE
			(:Page {at: date('2020-01-01'), text: $text + i})-[:CITES {text: $text}]->(:Book {n: $batch * 50 + i})`,
			map[string]any{"text": strings.Repeat(fmt.Sprintf("%9d ", batch), 10_000), "batch": batch})
	}
	original := source.Fingerprint()
	s.purge()
	p := s.run(exitOK, "restore", "--all", "--yes")
	requireGraph(t, source, original)
	t.Logf("200 MB of values took %d MB of memory", p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
}

// A restore saves a batch's ids in the archive while its transaction is open. If the archive is away for long, Neo4j
// ends that transaction.
func TestRestoreOutlastsAnArchiveThatStallsInATransaction(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE (:Event {uuid: 1, at: date('2020-01-01')})")
	original := source.Fingerprint()
	s.purge()

	const stall = 20 * time.Second // longer than Neo4j lets the transaction live
	const findRestore = "SHOW TRANSACTIONS YIELD metaData WHERE metaData.restore IS NOT NULL RETURN count(*)"
	var stalled atomic.Bool
	stallOnce := func(message testbed.Message) testbed.Fault {
		if message == testbed.Save && source.Int(findRestore) > 0 && !stalled.Swap(true) {
			time.Sleep(stall)
		}
		return testbed.NoFault
	}
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", testbed.SearchFaultProxy(t, s.archive.URL, 100, stallOnce))
	s.restore(exitOK, 1, 0, "--all")
	requireGraph(t, source, original)
	if !stalled.Load() {
		t.Error("the restore saved nothing while its transaction was open")
	}
}
