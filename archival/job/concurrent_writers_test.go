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

func TestNoAcknowledgedWriteIsLost(t *testing.T) {
	_, lost := purgeWhileWriting(t, nodeWrites, testbed.Scale(1, 10_000))
	equal(t, "lost", lost, 0)
}

// A relationship cannot be hidden, so a writer that comes in the last instant of a commit is missed.
func TestFewWritesToRelationshipsAreLost(t *testing.T) {
	testbed.SkipUnlessLong(t)
	acknowledged, lost := purgeWhileWriting(t, []write{relationshipWrite}, 10_000)
	if lost > acknowledged/100 {
		t.Errorf("%d of %d were lost", lost, acknowledged)
	}
}

// The application takes its lock when the purge has looked for locks for the last time, so the commit must wait.
func TestACommitThatIsHeldUp(t *testing.T) {
	const (
		lockNeighbour    = "MATCH (h:Hub {name: 'h1'}) SET h.seen = true"
		lockRelationship = "MATCH (:Hub {name: 'h1'})<-[r:ON]-(:Pin) SET r.seen = true"
	)
	cases := []struct {
		name, lock string
		neighbours int // They share 100 events, so a single one is dense in Neo4j's sense.
		heldUp     bool
	}{
		{name: "by a sparse neighbour", lock: lockNeighbour, neighbours: 10, heldUp: true},
		{name: "by a relationship of a dense neighbour", lock: lockRelationship, neighbours: 1, heldUp: true},
		{name: "by a relationship of a sparse neighbour", lock: lockRelationship, neighbours: 10, heldUp: true},
		{name: "not by a dense neighbour", lock: lockNeighbour, neighbours: 1, heldUp: false},
	}
	for _, c := range cases[:testbed.Scale(2, 4)] {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, eventRule)
			f.fillEvents(100, c.neighbours)
			f.do("MATCH (h:Hub {name: 'h1'}) CREATE (:Pin {name: 'pin'})-[:ON]->(h)")
			locked := make(chan *testbed.OpenTransaction, 1)
			f.onceAt(purge.BeforeCommit, func() { locked <- f.Begin(c.lock) })
			awaitReport := f.startPurge()
			open := <-locked
			writers := &writerPool{fixture: f}
			defer writers.stop()
			defer func() { _ = open.TryCommit() }() // Otherwise the writers would wait for ever after a failure.
			for seed := range testbed.Scale(12, 80) {
				onlyWrite := nodeWrites[seed%len(nodeWrites)]
				writers.start(seed, []write{onlyWrite}, 100, 50*time.Millisecond)
			}
			f.awaitBlockedBy(open)
			equal(t, "the commit is held up", f.hiddenNodes() == 0, c.heldUp)

			// These come well before the commit ends, so each must be refused, or else kept.
			for number := range int64(testbed.Scale(5, 100)) {
				var answered atomic.Bool
				writers.running.Go(func() {
					writers.send(relationshipWrite, number+1)
					answered.Store(true)
				})
				f.eventually("a writer to a relationship has its answer", answered.Load)
			}
			time.Sleep(time.Duration(testbed.Scale(0, 40)) * time.Second)
			if err := open.TryCommit(); err != nil && !isDeadlock(err) {
				t.Fatal(err)
			}
			lost := writers.stopAndFindLost(awaitReport())
			equal(t, "lost", lost, nil)
			equal(t, "writers were refused", writers.refused > 0, c.heldUp)
		})
	}
}

// purgeWhileWriting purges one graph after another until the writers have had enough writes acknowledged.
func purgeWhileWriting(t *testing.T, writes []write, enough int) (acknowledged, lost int) {
	const writersPerRound = 3
	for round := 0; acknowledged < enough; round++ {
		f := newFixture(t, "batch_size: 100, "+eventRule)
		f.fillEvents(testbed.Scale(400, 3000), 10)
		writers := &writerPool{fixture: f}
		f.onceAt(purge.BeforeScan, func() {
			for i := range writersPerRound {
				writers.start(writersPerRound*round+i, writes, 150, 150*time.Millisecond)
			}
		})
		t.Cleanup(writers.stop)
		report := f.purge()
		lost += len(writers.stopAndFindLost(report))
		acknowledged += len(writers.acknowledged)
	}
	t.Logf("in all, %d writes were acknowledged, and %d lost", acknowledged, lost)
	return acknowledged, lost
}

// fillEvents creates due events with an index but no constraint, each related to one of the neighbours.
func (f *fixture) fillEvents(events, neighbours int) {
	f.do("CREATE INDEX FOR (e:Event) ON (e.number)", "CALL db.awaitIndexes()")
	f.do(fmt.Sprintf(`UNWIND range(1, %d) AS n CREATE (h:Hub {name: 'h' + n, uuid: n}) WITH collect(h) AS hubs
		UNWIND range(1, %d) AS n WITH n, hubs[n %% size(hubs)] AS h
		CREATE (:Event:Audit {name: 'e' + n, number: n, at: OLD})-[:ON]->(h)`, neighbours, events))
}

// A write is a statement that finds the event $n without any constraint, and returns a row if it has written $token.
type write struct {
	cypher    string
	movesTime bool // It moves the event's time past the cutoff.
}

var nodeWrites = []write{
	{cypher: "MERGE (e:Event {number: $n}) SET e.name = 'e' + $n, e.v = coalesce(e.v, '') + $token RETURN 1"},
	{cypher: "MATCH (e:Event {number: $n}) SET e.v = coalesce(e.v, '') + $token RETURN 1"},
	{cypher: "MATCH (e:Event {number: $n}) CREATE (e)-[:NOTED {v: $token}]->(:Note {name: 'note'}) RETURN 1"},
	{
		cypher: `MATCH (e:Event:Audit {number: $n})
			SET e.at = date('2024-06-01'), e.v = coalesce(e.v, '') + $token RETURN 1`,
		movesTime: true,
	},
}

var relationshipWrite = write{
	cypher: "MATCH (:Event {number: $n})-[r:ON]->() SET r.v = coalesce(r.v, '') + $token RETURN 1",
}

// tokenPattern matches a token, such as <17>.
var tokenPattern = regexp.MustCompile(`<\d+>`)

// A writerPool is an application that writes to the events which the purge is about to delete. Each write has a token
// of its own. If the write is acknowledged, the token must turn up in the source or in the archive.
type writerPool struct {
	*fixture

	tried   atomic.Int64
	stopped atomic.Bool
	running sync.WaitGroup

	mutex        sync.Mutex // guards the rest
	acknowledged []string   // tokens
	moved        []int64    // the events whose time was moved past the cutoff
	refused      int
}

// start adds a writer. It picks its events among the first few that are still due and live; choices says how many.
func (p *writerPool) start(seed int, writes []write, choices int, maxPause time.Duration) {
	const firstDueEvents = `MATCH (e:Event) WHERE e.number > 0 AND e.at < date('2023-01-01')
		RETURN e.number AS n ORDER BY n LIMIT $width`
	p.running.Go(func() {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for !p.stopped.Load() {
			events, _ := p.Try(firstDueEvents, map[string]any{"width": choices})
			for range min(len(events), 3) {
				statement := writes[random.IntN(len(writes))]
				event := events[random.IntN(len(events))]
				p.send(statement, event["n"].(int64))
			}
			time.Sleep(time.Duration(random.Int64N(int64(maxPause))))
		}
	})
}

// send writes to the event with this number, and records the outcome.
func (p *writerPool) send(statement write, number int64) {
	token := fmt.Sprintf("<%d>", p.tried.Add(1))
	rows, err := p.Try(statement.cypher, map[string]any{"n": number, "token": token})
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case err != nil:
		p.refused++
	case len(rows) > 0:
		p.acknowledged = append(p.acknowledged, token)
		if statement.movesTime {
			p.moved = append(p.moved, number)
		}
	}
}

func (p *writerPool) stop() {
	p.stopped.Store(true)
	p.running.Wait()
}

// stopAndFindLost stops the writers, and returns the acknowledged tokens that are in neither the source nor the
// archive. It requires each event whose time was moved to be live, with its labels and its relationship.
func (p *writerPool) stopAndFindLost(report *runs.Report) []string {
	p.t.Helper()
	p.stop()
	terms := append(p.live(), p.archived()...)
	found := map[string]bool{}
	for _, token := range tokenPattern.FindAllString(strings.Join(terms, " "), -1) {
		found[token] = true
	}
	lost := slices.DeleteFunc(slices.Clone(p.acknowledged), func(token string) bool { return found[token] })

	const countWhole = `UNWIND $moved AS n
		MATCH (e:Event:Audit {number: n, at: date('2024-06-01')})-[:ON]->(:Hub) RETURN count(*)`
	whole := p.Int(countWhole, map[string]any{"moved": p.moved})
	equal(p.t, "events with a new time that are live and whole", whole, int64(len(p.moved)))
	equal(p.t, "some nodes were deleted", report.Nodes.Deleted > 0, true)
	p.t.Logf("%d writes tried, %d refused, %d acknowledged, %d lost; %+v; kept %v; not put back %v",
		p.tried.Load(), p.refused, len(p.acknowledged), len(lost), report.Nodes, report.KeptReasons, report.NotPutBack)
	return lost
}
