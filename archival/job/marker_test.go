package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

func TestCopyingWritesNoMarker(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})")
	f.copy()
	equal(t, "nodes", f.Int("MATCH (n) RETURN count(n)"), 1)
}

func TestAMarkerThatWasSweptUp(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
	f.purge()
	f.do("MATCH (m:_Coldgraph) DELETE m", "CREATE (:Event {name: 'b', at: OLD})")
	before := f.documents()
	for _, deleting := range []bool{false, true} {
		f.job.Delete = deleting
		f.wantRefusal(guard.Marker, "backup", "nodes without relationships", "--rewound")
	}
	plan, err := f.job.Plan(t.Context())
	f.check(err)
	equal(t, "the plan refuses the copy", plan.RefusesCopy(), true)
	equal(t, "documents after the refusals", f.documents(), before)

	f.job.Rewound = true
	f.purge()
	f.job.Rewound = false
	f.purge()
	f.wantGraphs("h", "a b h a-T->h")
	equal(t, "documents of nodes", f.nodeDocuments(), 3)
}

func TestAMarkerOfAnotherHistory(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})")
	f.purge()
	f.do("MATCH (m:_Coldgraph) SET m.token = 'another'")
	f.wantRefusal(guard.Marker, "backup", "staging copy")

	f.do("MATCH (m:_Coldgraph) SET m.batch = m.batch + 1, m.term = 99", "CREATE (:Event {name: 'b', at: OLD})")
	f.wantRefusal(guard.Marker, "the archive went back to a backup")
	f.job.Rewound = true
	f.purge()
	f.wantGraphs("", "a b")
}

func TestAMarkerThatMovesDuringThePurge(t *testing.T) {
	changes := map[string]string{
		"it is deleted":            "MATCH (m:_Coldgraph) DELETE m",
		"another process wrote it": "MATCH (m:_Coldgraph) SET m.token = 'another'",
		"the lease was taken":      "MATCH (m:_Coldgraph) SET m.term = m.term + 2",
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventRule)
			f.do("CREATE (:Event {name: 'a', at: OLD})")
			f.purge()
			f.do("CREATE (:Event {name: 'b', at: OLD})")
			f.onceAt(purge.BeforeLock, func() { f.do(change) })
			report, err := f.job.Run(t.Context())
			if !errors.Is(err, marker.ErrMoved) {
				t.Errorf("the purge gave %v", err)
			}
			equal(t, "caveats", report.Caveats(), []string{"Nothing was deleted."})
			equal(t, "live events", f.liveEvents(), 1)
		})
	}
}

// The first process is paused with a batch announced, and its clock stands still, so that it believes in its lease.
func TestAProcessThatLostItsLeaseCannotCommit(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})")
	ctx := t.Context()
	first, err := runs.Open(ctx, f.job.Archive, time.Minute, nil)
	f.check(err)
	protocol := marker.Protocol{Session: first, Source: f.job.Source}
	f.check(protocol.Announce(1, 1, func(c *runs.Control) {
		c.Store = f.job.Source.StoreID
		c.Archiving = &runs.ArchiveState{
			Batch:  1,
			Open:   &runs.OpenBatch{},
			Report: runs.Report{Run: 1, Tally: runs.NewTally()},
		}
	}))
	stale := *f.control().Pending
	first.Release()

	f.finishLeftovers()
	err = f.job.Source.Insert(ctx, "stale", func(w neo4jdb.Writer) error {
		return w.Mark(ctx, f.job.Archive.Names(), format.Marker{}, stale, neo4jdb.Skipped{})
	})
	if !errors.Is(err, neo4jdb.ErrMarkerMoved) {
		t.Errorf("the stale commit gave %v", err)
	}
}

func TestARewindUnpurgesOnlyWhatIsLiveAgain(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'first', at: OLDER})")
	f.purge()
	backup := f.markerProperties()
	f.do("CREATE (:Event {name: 'a', at: OLD})-[:T {v: 1}]->(:Hub {name: 'h'}), (:Event {name: 'b', at: OLD})")
	aID := f.nodeID("a")
	bID := f.nodeID("b")
	relationshipID := f.Int("MATCH ()-[r]->() RETURN id(r)")
	f.purge()

	// The source goes back to a backup that has a and its relationship, but not b.
	f.reuseNodeID(aID, "n:Event, n = {name: 'a', at: OLD}")
	f.reuseRelationshipID(relationshipID, "a", "h", 1)
	f.Run("MATCH (m:_Coldgraph) SET m = $backup", map[string]any{"backup": backup})
	f.wantRefusal(guard.Marker, "went back to a backup")

	f.job.Rewound = true
	equal(t, "nodes of the copy", f.copy().Nodes, runs.Counts{Due: 1, Unchanged: 1})
	equal(t, "the marker after the copy", f.markerProperties(), backup)
	equal(t, "a is purged", f.isPurged(format.KindNode, aID), false)
	equal(t, "its relationship is purged", f.isPurged(format.KindRelationship, relationshipID), false)
	equal(t, "b is purged", f.isPurged(format.KindNode, bID), true)

	f.job.Rewound = false
	f.purge()
	f.wantGraphs("h", "first a b h a-T'1->h")
}

// Format 1 has no marker, and leaves an open batch as a list of what it may delete.
func TestABatchThatFormat1LeftOpen(t *testing.T) {
	const controlRecord = `{"store": %q, "last_run": %q, "run": {"stage": "deleting nodes", "batch": 1,
		"report": {"run": %[2]q, "state": "running", "delete": true, "labels": {}, "types": {}, "kept_reasons": {}},
		"open": {"lots": [
			{"shelf": {"kind": "node", "name": "Event"}, "refs": [%q]},
			{"shelf": {"kind": "relationship", "name": "T"}, "refs": [%q]}]}}}`
	for _, committed := range []bool{false, true} {
		f := newFixture(t, eventRule)
		f.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
		ctx := t.Context()
		killedRun := f.copy().Run + 1
		nodeRef := f.storedRef(format.KindNode, f.nodeID("a"))
		relationshipRef := f.storedRef(format.KindRelationship, f.Int("MATCH ()-[r]->() RETURN id(r)"))
		control := fmt.Sprintf(controlRecord, f.job.Source.StoreID, killedRun.String(), nodeRef, relationshipRef)
		f.check(archival.Update(ctx, f.job.Archive, runs.ControlID, "", func(stored *json.RawMessage) bool {
			*stored = json.RawMessage(control)
			return true
		}))
		wantDeleted := int64(0)
		if committed {
			f.do("MATCH (a:Event) DETACH DELETE a")
			wantDeleted = 1
		}

		f.copy()
		settled, err := runs.FindRun(ctx, f.job.Archive, killedRun)
		f.check(err)
		f.checkBalance(settled)
		equal(t, "deleted nodes", settled.Nodes.Deleted, wantDeleted)
		equal(t, "deleted relationships", settled.Relationships.Deleted, wantDeleted)
		equal(t, "unsettled", settled.Unsettled.Total(), 0)
	}
}

func (f *fixture) markerProperties() map[string]any {
	rows := f.Run("MATCH (m:_Coldgraph) RETURN properties(m) AS marker")
	return rows[0]["marker"].(map[string]any)
}

// isPurged reports whether the archive counts the latest occupant of a Neo4j id as purged.
func (f *fixture) isPurged(kind format.Kind, id int64) bool {
	f.t.Helper()
	ctx := f.t.Context()
	headers, err := f.job.Archive.HeadersAt(ctx, kind, format.StoreOf(f.job.Source.StoreID), []int64{id})
	f.check(err)
	latest := format.Occupants(headers[id])[:1]
	purgedBy, err := f.job.Archive.Purged(ctx, latest)
	f.check(err)
	return purgedBy[latest[0].Ref()] != 0
}

// storedRef returns, as text, the reference to the only document of a Neo4j id.
func (f *fixture) storedRef(kind format.Kind, id int64) string {
	f.t.Helper()
	headers, err := f.job.Archive.HeadersAt(f.t.Context(), kind, format.StoreOf(f.job.Source.StoreID), []int64{id})
	f.check(err)
	text, err := headers[id][0].Ref().MarshalText()
	f.check(err)
	return string(text)
}
