package job

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A write is a statement that finds its event without any constraint, and returns a row if it has written $token.
type write struct {
	kind, cypher string
}

var (
	nodeWrites = []write{
		{"MERGE … SET", "MERGE (e:Event {number: $n}) SET e.name = 'e' + $n, e.v = coalesce(e.v, '') + $token RETURN 1"},
		{"MATCH … SET", "MATCH (e:Event {number: $n}) SET e.v = coalesce(e.v, '') + $token RETURN 1"},
		{"a new relationship", "MATCH (e:Event {number: $n}) CREATE (e)-[:NOTED {v: $token}]->(:Note {name: 'note'}) RETURN 1"},
		{movesTime, "MATCH (e:Event:Audit {number: $n}) SET e.at = date('2024-06-01'), e.v = coalesce(e.v, '') + $token RETURN 1"},
	}
	relationshipWrites = []write{
		{"SET on a relationship", "MATCH (:Event {number: $n})-[r:ON]->() SET r.v = coalesce(r.v, '') + $token RETURN 1"},
	}
)

const movesTime = "a new time"

// A crowd is writers that aim at the batch at hand. Each write has a token of its own, which must turn up somewhere.
type crowd struct {
	*rig
	tried atomic.Int64
	over  atomic.Bool
	group sync.WaitGroup

	mutex        sync.Mutex
	acknowledged []string
	moved        []int64 // the events whose time is now past the cutoff
	refused      int
}

// fillEvents creates due events with an index but no constraint, each linked to one of the hubs.
func (r *rig) fillEvents(events, hubs int) {
	r.do("CREATE INDEX FOR (e:Event) ON (e.number)", "CALL db.awaitIndexes()",
		fmt.Sprintf(`UNWIND range(1, %d) AS n CREATE (h:Hub {name: 'h' + n, uuid: n}) WITH collect(h) AS hubs
			UNWIND range(1, %d) AS n WITH n, hubs[n %% size(hubs)] AS h
			CREATE (:Event:Audit {name: 'e' + n, number: n, at: OLD})-[:ON]->(h)`, hubs, events))
}

// start adds a writer, which chooses among the width oldest events that the purge has not passed.
func (c *crowd) start(seed int, writes []write, width int, pause time.Duration) {
	c.group.Go(func() {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for !c.over.Load() {
			front, _ := c.Try(`MATCH (e:Event) WHERE e.number > 0 AND e.at < date('2023-01-01')
				RETURN e.number AS n ORDER BY n LIMIT $width`, map[string]any{"width": width})
			for range min(len(front), 3) {
				c.write(writes[random.IntN(len(writes))], front[random.IntN(len(front))]["n"].(int64))
			}
			time.Sleep(time.Duration(random.Int64N(int64(pause))))
		}
	})
}

func (c *crowd) write(w write, number int64) {
	token := fmt.Sprintf("<%d>", c.tried.Add(1))
	rows, err := c.Try(w.cypher, map[string]any{"n": number, "token": token})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case err != nil:
		c.refused++
	case len(rows) > 0:
		c.acknowledged = append(c.acknowledged, token)
		if w.kind == movesTime {
			c.moved = append(c.moved, number)
		}
	}
}

func (c *crowd) stop() {
	c.over.Store(true)
	c.group.Wait()
}

// lost stops the writers, and returns the acknowledged writes that are in neither the source nor the archive. It
// requires each event whose time was moved to be live, with its labels and its relationship.
func (c *crowd) lost(report *runs.Report) []string {
	c.t.Helper()
	c.stop()
	found := map[string]bool{}
	for _, token := range regexp.MustCompile(`<\d+>`).FindAllString(strings.Join(append(c.live(), c.archived()...), " "), -1) {
		found[token] = true
	}
	lost := slices.DeleteFunc(slices.Clone(c.acknowledged), func(token string) bool { return found[token] })
	whole := c.Int(`UNWIND $moved AS n MATCH (e:Event:Audit {number: n, at: date('2024-06-01')})-[:ON]->(:Hub) RETURN count(*)`,
		map[string]any{"moved": c.moved})
	equal(c.t, "events with a new time that are live and whole", whole, int64(len(c.moved)))
	equal(c.t, "deleted nodes", report.Nodes.Deleted > 0, true)
	c.t.Logf("%d writes tried, %d refused, %d acknowledged, %d lost; %+v; kept %v; not put back %v",
		c.tried.Load(), c.refused, len(c.acknowledged), len(lost), report.Nodes, report.KeptReasons, report.NotPutBack)
	return lost
}

// underFire purges one graph after another until the writers have had enough writes acknowledged.
func underFire(t *testing.T, writes []write, enough int) (acknowledged, lost int) {
	for round := 0; acknowledged < enough; round++ {
		r := newRig(t, "batch_size: 100, "+eventRule)
		r.fillEvents(testbed.Scale(400, 3000), 10)
		c := &crowd{rig: r}
		r.at(purge.BeforeScan, func() {
			for writer := range 3 {
				c.start(3*round+writer, writes, 150, 150*time.Millisecond)
			}
		})
		t.Cleanup(c.stop)
		lost += len(c.lost(r.purge()))
		acknowledged += len(c.acknowledged)
	}
	t.Logf("in all, %d writes were acknowledged, and %d lost", acknowledged, lost)
	return acknowledged, lost
}

func TestNoAcknowledgedWriteIsLost(t *testing.T) {
	_, lost := underFire(t, nodeWrites, testbed.Scale(1, 10_000))
	equal(t, "lost", lost, 0)
}

// A relationship cannot be hidden, so a writer that comes in the last instant of a commit is missed.
func TestFewWritesToRelationshipsAreLost(t *testing.T) {
	testbed.SkipUnlessLong(t)
	if acknowledged, lost := underFire(t, relationshipWrites, 10_000); lost > acknowledged/100 {
		t.Errorf("%d of %d were lost", lost, acknowledged)
	}
}

// The application takes its lock when the purge has looked for locks for the last time, so the commit must wait.
func TestACommitThatIsHeldUp(t *testing.T) {
	const farEnd, neighbour = "MATCH (h:Hub {name: 'h1'}) SET h.seen = true", "MATCH (:Hub {name: 'h1'})<-[r:ON]-(:Pin) SET r.seen = true"
	for _, c := range []struct {
		name, lock string
		hubs       int
		holds      bool
	}{
		{"by a sparse far end", farEnd, 10, true},
		{"by a relationship of a dense far end", neighbour, 1, true},
		{"by a relationship of a sparse far end", neighbour, 10, true},
		{"not by a dense far end", farEnd, 1, false},
	}[:testbed.Scale(2, 4)] {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, eventRule)
			r.fillEvents(100, c.hubs)
			r.do("MATCH (h:Hub {name: 'h1'}) CREATE (:Pin {name: 'pin'})-[:ON]->(h)")
			locked := make(chan *testbed.OpenTransaction, 1)
			r.at(purge.BeforeCommit, func() { locked <- r.Begin(c.lock) })
			await := r.startPurge()
			open, writers := <-locked, &crowd{rig: r}
			defer writers.stop()
			defer func() { _ = open.TryCommit() }() // after a failure, or the writers would wait for ever
			for writer := range testbed.Scale(12, 80) {
				writers.start(writer, nodeWrites[writer%len(nodeWrites):][:1], 100, 50*time.Millisecond)
			}
			r.awaitHoldUp(open)
			equal(t, "the commit is held up", r.hidden() == 0, c.holds)
			// These come well before the commit ends, so each must be refused, or else kept.
			for number := range int64(testbed.Scale(5, 100)) {
				var answered atomic.Bool
				writers.group.Go(func() {
					writers.write(relationshipWrites[0], number+1)
					answered.Store(true)
				})
				r.eventually("a writer to a relationship has its answer", answered.Load)
			}
			time.Sleep(time.Duration(testbed.Scale(0, 40)) * time.Second)
			if err := open.TryCommit(); err != nil && !strings.Contains(err.Error(), "DeadlockDetected") {
				t.Fatal(err)
			}
			equal(t, "lost", writers.lost(await()), nil)
			equal(t, "writers were refused", writers.refused > 0, c.holds)
		})
	}
}

func TestAHubOfHalfAMillion(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const links = 500_000
	r := rigOn(t, testbed.StartNeo4j(t, map[string]string{"NEO4J_db_memory_transaction_max": "64m", "NEO4J_server_jvm_additional": "-XX:+UseG1GC"}), eventRule)
	r.do("CREATE (:Event {name: 'hub', at: OLD})", "UNWIND range(1, 1000) AS i CREATE (:Leaf {name: 'leaf', uuid: i})",
		fmt.Sprintf(`MATCH (hub:Event), (leaf:Leaf) CALL { WITH hub, leaf UNWIND range(1, %d) AS i CREATE (hub)-[:T {v: i}]->(leaf) } IN TRANSACTIONS OF 20 ROWS`, links/1000))
	process := r.command(eventRule, "archive", "--delete", "--yes")
	if printed, err := process.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	archived, err := r.job.Archive.CountAll(t.Context())
	r.check(err)
	equal(t, "nodes left, and relationships archived", []int64{r.Int("MATCH (n) WHERE NOT n:_Coldgraph RETURN count(n)"), archived.Relationships}, []int64{1000, links})
	t.Logf("the process used %+v", process.ProcessState.SysUsage())
}
