package job

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// noTime is a maximum duration that is up before a run begins.
var noTime = when.MustAge("0s")

// runOutOfTime repeats the job with noTime until it has finished, or has stopped where until says. Each try must get
// further. It returns the last report, and the state after each try that was stopped.
func (f *fixture) runOutOfTime(until func(runs.ArchiveState) bool) (report *runs.Report, states []runs.ArchiveState) {
	f.t.Helper()
	f.job.Settings.MaxDuration = noTime
	defer func() { f.job.Settings.MaxDuration = when.Age{} }()
	reached := map[runs.Checkpoint]bool{}
	for {
		report, err := f.job.Run(f.t.Context())
		if !errors.Is(err, archival.ErrOutOfTime) {
			f.check(err)
			f.checkBalance(report)
			return report, states
		}
		control := f.control()
		onlyWaits := report.Hidden > 0 // for transactions that began before a node was hidden
		if reached[control.Checkpoint()] && !onlyWaits {
			f.t.Fatalf("no headway at %+v", control.Checkpoint())
		}
		reached[control.Checkpoint()] = true
		state := *control.Archiving
		states = append(states, state)
		if until(state) {
			return report, states
		}
		f.skipUnusedIDs(state.Cursor())
	}
}

// skipUnusedIDs moves the cursor to the next node. Earlier tests can have left gaps that would take thousands of tries.
func (f *fixture) skipUnusedIDs(cursor neo4jdb.Cursor) {
	f.t.Helper()
	next := f.Int("MATCH (n) WHERE id(n) >= $from RETURN coalesce(min(id(n)), $from)",
		map[string]any{"from": cursor.Node})
	if next > cursor.Node {
		f.changeState(func(state *runs.ArchiveState) { state.SetCursor(neo4jdb.Cursor{Node: next}) })
	}
}

func (f *fixture) changeState(change func(*runs.ArchiveState)) {
	f.t.Helper()
	session, err := runs.Open(f.t.Context(), f.job.Archive, time.Minute, f.job.Meter)
	f.check(err)
	defer session.Release()
	f.check(session.SaveNow(func(c *runs.Control) { change(c.Archiving) }))
}

func (f *fixture) purgeOutOfTime() (*runs.Report, []runs.ArchiveState) {
	f.t.Helper()
	f.job.Delete = true
	return f.runOutOfTime(func(runs.ArchiveState) bool { return false })
}

func inStage(stage runs.Stage) func(runs.ArchiveState) bool {
	return func(state runs.ArchiveState) bool { return state.Stage == stage }
}

func stoppedWithinANode(stage runs.Stage) func(runs.ArchiveState) bool {
	return func(state runs.ArchiveState) bool { return state.Stage == stage && state.RelationshipCursor != 0 }
}

func TestEveryRunMakesHeadwayAtADenseNode(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const relationships = 2*purge.MaxBatchRelationships + 100
	f := newFixtureOn(t, testbed.Neo4j(t).WithBlockIDs(), eventRule)
	f.do(fmt.Sprintf(`CREATE (h:Hub {name: 'h'}), (hub:Event {name: 'hub', at: OLD})
		FOREACH (i IN range(1, %d) | CREATE (hub)-[:T {v: i}]->(h))`, relationships))

	report, states := f.purgeOutOfTime()
	const all = relationships
	equal(t, "relationships", report.Relationships, runs.Counts{Due: all, Written: all, Seen: all, Deleted: all})
	equal(t, "the run", report.Run, states[0].Report.Run)
	equal(t, "a stop within it", slices.ContainsFunc(states, stoppedWithinANode(runs.StageCopyRelationships)), true)
	stopsWithinProof := 0
	for _, state := range states {
		if state.Proven != nil && state.PartlyDeleted == nil {
			stopsWithinProof++
			equal(t, "deleted before all are proven", state.Report.Relationships.Deleted, 0)
		}
	}
	equal(t, "stops within the proof", stopsWithinProof, 2)
	f.wantSource("h")
}

func TestAResumedProofLooksForNewerDataAgain(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(fmt.Sprintf(`CREATE (h:Hub {name: 'h'}), (hub:Event {name: 'hub', at: OLD})
		FOREACH (i IN range(0, %d) | CREATE (hub)-[:T]->(h))`, purge.MaxBatchRelationships))
	f.job.Delete = true
	f.runOutOfTime(func(state runs.ArchiveState) bool { return state.Proven != nil })
	// A new relationship can take a freed id, which the proof has passed.
	f.do("MATCH (hub:Event) CREATE (hub)<-[:U]-(:Event {name: 'new', at: NEW})")
	f.changeState(func(state *runs.ArchiveState) { state.Proven.Relationship = math.MaxInt64 })
	var transactions int
	f.job.hooks.At = func(moment purge.Moment) {
		if moment == purge.BeforeLock {
			transactions++
		}
	}
	equal(t, "kept by newer data", f.purge().KeptReasons[runs.KeptByNewerData], 1)
	equal(t, "transactions", transactions, 0)
}

func TestAPurgeOfRelationshipsResumesWithinANode(t *testing.T) {
	f := newFixtureOn(t, testbed.Neo4j(t).WithBlockIDs(), "batch_size: 10, rules: [{type: PAID, time: at}]")
	f.do(`CREATE (a:Account {name: 'a'}), (b:Account {name: 'b'})
		FOREACH (i IN range(1, 30) | CREATE (a)-[:PAID {v: i, at: CASE i % 6 WHEN 0 THEN NEW ELSE OLD END}]->(b))
		CREATE (b)-[:PAID {v: 0, at: OLD}]->(a)`)
	report, states := f.purgeOutOfTime()
	equal(t, "relationships", report.Relationships, runs.Counts{Due: 26, Written: 26, Seen: 26, Deleted: 26})
	equal(t, "a stop within it", slices.ContainsFunc(states, stoppedWithinANode(runs.StagePurgeRelationships)), true)
	equal(t, "left", f.Int("MATCH ()-[r:PAID]->() RETURN count(r)"), 5)
}

// The guard passes only once a scan of all relationships has found that newer data keeps most of what is due. That scan
// cannot be resumed, and here it takes longer than the grace.
func TestAStepThatCannotBeResumedIsNotCutShortEachTime(t *testing.T) {
	f := newFixture(t, "max_delete_percent: 50, "+eventRule)
	f.do(`CREATE (new:Event {name: 'new', at: NEW}), (:Event {name: 'alone', at: OLD})
		FOREACH (i IN range(1, 9) | CREATE (kept:Event {name: 'kept', uuid: i, at: OLD})
			FOREACH (k IN range(1, 300) | CREATE (kept)-[:T]->(new)))`)
	f.job.Delete = true
	f.job.grace = time.Nanosecond
	_, states := f.runOutOfTime(inStage(runs.StagePurgeNodes))
	const entities = 11 + 2700
	if reviewed := states[len(states)-1].Report.Reviewed; reviewed > entities {
		t.Errorf("%d versions were reviewed, so some of the %d more than once", reviewed, entities)
	}
	f.purge()
	equal(t, "live events", f.liveEvents(), 10)
}
