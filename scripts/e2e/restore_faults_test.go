package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func graphSize(graph *testbed.Graph) int64 {
	return graph.Int("MATCH (n) WHERE NOT n:_Coldgraph RETURN count(n)") + graph.Int("MATCH ()-[r]->() RETURN count(r)")
}

const readingRules = "archive: {before: 2022, max_delete_percent: 100, batch_size: 100, rules: [{label: Reading, time: takenAt}]}"

func TestRestoreKilledAtRandom(t *testing.T) {
	s := newSite(t, northwindRules)
	source := s.use(testbed.Northwind(t))
	original, random := source.Fingerprint(), rand.New(rand.NewPCG(7, 9))
	s.purge()
	for range testbed.Scale(1, 4) {
		killed := *s
		killed.set("COLDGRAPH_ARCHIVE_BATCH_SIZE", "25")
		for kill := range testbed.Scale(2, 6) {
			until := min(graphSize(source)+random.Int64N(int64(testbed.Scale(900, 500)))+1, int64(len(original)))
			p := killed.start("restore", "--all", "--yes", "--hold", "0")
			eventually(t, "the restore has come far enough", func() bool { return graphSize(source) >= until })
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
			if kill%2 == 0 {
				p.kill()
			} else if _ = p.Process.Signal(syscall.SIGTERM); p.wait() != 0 {
				p.expect(130).says("the same command adds the rest")
			}
			t.Logf("stopped at %d of %d entities", graphSize(source), len(original))
		}
		s.run(0, "restore", "--all", "--yes", "--hold", "0")
		requireGraph(t, source, original)
		s.purgesUnchanged(560, 2024)
		s.archives(560, 2024)
	}
	s.run(0, "verify")
}

func TestRestoreKilledAtACommitThenArchived(t *testing.T) {
	s := newSite(t, readingRules)
	source := s.use(testbed.Neo4j(t))
	fillReadings(source)
	original := source.Fingerprint()
	s.purge()
	die := func(commit int64, made bool) {
		dieAtCommit(t, source, commit, made, func(url string) *process {
			trapped := *s
			trapped.set("COLDGRAPH_NEO4J_URL", url)
			return trapped.start("restore", "--all", "--yes", "--hold", "0")
		})
	}

	// Strangers with the times of the lost batch take whatever ids are free.
	die(2, false)
	s.run(0, "status").says("(restored ")
	source.Run(`UNWIND range(0, 240) AS i CREATE (:Reading {takenAt: datetime('2020-01-01T00:00:00Z') + duration({hours: 73 * i}), stranger: true})`)
	if copied := decode[runs.Report](s.run(0, "archive", "--json")); copied.Nodes.Written != 241 || copied.Nodes.Unchanged != 100 {
		t.Errorf("after a lost batch: %+v", copied.Nodes)
	}
	source.Run("MATCH (n:Reading {stranger: true}) DELETE n")

	die(3, true) // the first of the relationships
	if copied := decode[runs.Report](s.run(0, "archive", "--json")); copied.Relationships.Written != 0 || copied.Relationships.Unchanged != 100 {
		t.Errorf("after an unanswered commit: %+v", copied.Relationships)
	}
	s.restore(0, 0, 141, "--all", "--hold", "0")
	requireGraph(t, source, original)
	s.archives(2*241, 241)
}

func TestRestoreSettlesLostCommitsByLooking(t *testing.T) {
	s := newSite(t, readingRules)
	source := s.use(testbed.Neo4j(t))
	fillReadings(source)
	original := source.Fingerprint()
	s.purge()
	// Of every three commits, the first is lost, and the answer to the second.
	flaky := commitTrap(t, source, func(commit int64) (bool, bool) { return commit%3 != 1, commit%3 == 0 })
	s.set("COLDGRAPH_NEO4J_URL", flaky)
	s.restore(0, 241, 241, "--all", "--hold", "0")
	requireGraph(t, source, original)
	s.use(source)
	s.purgesUnchanged(241, 241)

	source.Wipe()
	s.set("COLDGRAPH_INTO_PASSWORD", source.Password)
	s.restore(0, 241+6, 241, "--all", "--into", flaky)
}

func TestRestoreKeepsToTheRate(t *testing.T) {
	s := newSite(t, readingRules)
	source := s.use(testbed.Neo4j(t))
	fillReadings(source)
	s.purge()
	s.set("COLDGRAPH_ARCHIVE_MAX_RATE", "100")
	began := time.Now()
	s.restore(0, 121, 121, "--from", "2020", "--to", "2020")
	if took := time.Since(began); took < 1400*time.Millisecond {
		t.Errorf("242 entities at 100 a second took %s", took)
	}
}

func TestRestoreFitsASmallServer(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, "archive: {before: 2022, max_delete_percent: 100, rules: [{label: Page, time: at}]}")
	source := s.use(testbed.StartNeo4j(t, map[string]string{"NEO4J_db_memory_transaction_max": "64m"}))
	for batch := range 20 {
		source.Run(`UNWIND range(1, 50) AS i CREATE (:Page {at: date('2020-01-01'), text: $text + i})-[:CITES {text: $text}]->(:Book {n: $batch * 50 + i})`,
			map[string]any{"text": strings.Repeat(fmt.Sprintf("%9d ", batch), 10_000), "batch": batch})
	}
	original := source.Fingerprint()
	s.purge()
	p := s.run(0, "restore", "--all", "--yes")
	requireGraph(t, source, original)
	t.Logf("200 MB of values took %d MB of memory", p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
}
