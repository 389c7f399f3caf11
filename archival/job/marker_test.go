package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// refuses requires that a guard stops both a run and a plan, with each phrase.
func (r *rig) refuses(guard string, phrases ...string) *runs.Report {
	r.t.Helper()
	report, err := r.job.Run(r.t.Context())
	refusal, _ := errors.AsType[*archival.Refusal](err)
	if refusal == nil || refusal.Guard != guard || report.State != runs.Refused || report.Error != refusal.Error() {
		r.t.Fatalf("want a refusal by %s, got %v", guard, err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(refusal.Error(), phrase) {
			r.t.Errorf("%q lacks %q", refusal.Error(), phrase)
		}
	}
	return report
}

func (r *rig) marker() map[string]any {
	return r.Run("MATCH (m:_Coldgraph) RETURN properties(m) AS marker")[0]["marker"].(map[string]any)
}

func (r *rig) documents() int64 { return r.server.Count(r.server.Prefix + "-*") }

func TestCopyingWritesNoMarker(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})")
	r.copy()
	equal(t, "nodes", r.Int("MATCH (n) RETURN count(n)"), 1)
}

func TestAMarkerThatWasSweptUp(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
	r.purge()
	r.do("MATCH (m:_Coldgraph) DELETE m", "CREATE (:Event {name: 'b', at: OLD})")
	before := r.documents()
	for _, r.job.Delete = range []bool{false, true} {
		r.refuses(guard.Marker, "backup", "nodes without relationships", "--rewound")
	}
	plan, err := r.job.Plan(t.Context())
	r.check(err)
	equal(t, "the plan refuses, and documents", []any{plan.RefusesCopy(), r.documents()}, []any{true, before})

	r.job.Rewound = true
	r.purge()
	r.job.Rewound = false
	r.purge()
	r.holds("h", "a b h a-T->h")
	equal(t, "documents of nodes", r.server.Count(r.job.Archive.Names().Nodes()), 3)
}

func TestAMarkerOfAnotherHistory(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})")
	r.purge()
	r.do("MATCH (m:_Coldgraph) SET m.token = 'another'")
	r.refuses(guard.Marker, "backup", "staging copy")

	r.do("MATCH (m:_Coldgraph) SET m.batch = m.batch + 1, m.term = 99", "CREATE (:Event {name: 'b', at: OLD})")
	r.refuses(guard.Marker, "the archive went back to a backup")
	r.job.Rewound = true
	r.purge()
	r.holds("", "a b")
}

func TestAMarkerThatMovesDuringThePurge(t *testing.T) {
	for name, change := range map[string]string{
		"it is deleted":            "MATCH (m:_Coldgraph) DELETE m",
		"another process wrote it": "MATCH (m:_Coldgraph) SET m.token = 'another'",
		"the lease was taken":      "MATCH (m:_Coldgraph) SET m.term = m.term + 2",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, eventRule)
			r.do("CREATE (:Event {name: 'a', at: OLD})")
			r.purge()
			r.do("CREATE (:Event {name: 'b', at: OLD})")
			r.at(purge.BeforeLock, func() { r.do(change) })
			report, err := r.job.Run(t.Context())
			equal(t, "refused, and the report", []any{errors.Is(err, marker.ErrMoved), report.Caveats()}, []any{true, []string{"Nothing was deleted."}})
			equal(t, "live events", r.Int("MATCH (e:Event) RETURN count(e)"), 1)
		})
	}
}

// The first process is paused with a batch announced, and its clock stands still, so that it believes in its lease.
func TestAProcessThatLostItsLeaseCannotCommit(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})")
	ctx := t.Context()
	first, err := runs.Open(ctx, r.job.Archive, time.Minute, nil)
	r.check(err)
	r.check(marker.Protocol{Session: first, Source: r.job.Source}.Announce(1, 1, func(c *runs.Control) {
		c.Store = r.job.Source.StoreID
		c.Archiving = &runs.ArchiveState{Batch: 1, Open: &runs.OpenBatch{}, Report: runs.Report{Run: 1, Tally: runs.NewTally()}}
	}))
	stale := *r.control().Pending
	first.Release()

	r.finishLeftovers()
	err = r.job.Source.Insert(ctx, "stale", func(w neo4jdb.Writer) error {
		return w.Mark(ctx, r.job.Archive.Names(), format.Marker{}, stale, neo4jdb.Skipped{})
	})
	equal(t, "the stale commit is refused", errors.Is(err, neo4jdb.ErrMarkerMoved), true)
}

func TestARewindUnpurgesOnlyWhatIsLiveAgain(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'first', at: OLDER})")
	r.purge()
	backup := r.marker()
	r.do("CREATE (:Event {name: 'a', at: OLD})-[:T {v: 1}]->(:Hub {name: 'h'}), (:Event {name: 'b', at: OLD})")
	a, b, link := r.id("a"), r.id("b"), r.Int("MATCH ()-[r]->() RETURN id(r)")
	r.purge()
	r.reuseNode(a, "n:Event, n = {name: 'a', at: OLD}")
	r.reuseLink(link, "a", "h", 1)
	r.Run("MATCH (m:_Coldgraph) SET m = $backup", map[string]any{"backup": backup})
	r.refuses(guard.Marker, "went back to a backup")

	r.job.Rewound = true
	equal(t, "the copy", r.copy().Nodes, runs.Counts{Due: 1, Unchanged: 1})
	equal(t, "a copy writes nothing", r.marker(), backup)
	purged := func(kind format.Kind, id int64) bool {
		stamps, err := r.job.Archive.HeadersAt(t.Context(), kind, format.StoreOf(r.job.Source.StoreID), []int64{id})
		r.check(err)
		latest := format.Occupants(stamps[id])[:1]
		runs, err := r.job.Archive.Purged(t.Context(), latest)
		r.check(err)
		return runs[latest[0].Ref()] != 0
	}
	equal(t, "purged", []bool{purged(format.KindDueNode, a), purged(format.KindRelationship, link), purged(format.KindDueNode, b)}, []bool{false, false, true})
	r.job.Rewound = false
	r.purge()
	r.holds("h", "first a b h a-T'1->h")
}

// Format 1 has no marker, and leaves an open batch as a list of what it may delete.
func TestABatchThatFormat1LeftOpen(t *testing.T) {
	for _, committed := range []bool{false, true} {
		r := newRig(t, eventRule)
		r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
		run, ctx := r.copy().Run, t.Context()
		refOf := func(kind format.Kind, id int64) string {
			headers, err := r.job.Archive.HeadersAt(ctx, kind, format.StoreOf(r.job.Source.StoreID), []int64{id})
			r.check(err)
			text, _ := headers[id][0].Ref().MarshalText()
			return string(text)
		}
		control := fmt.Sprintf(`{"store": %q, "last_run": %q, "run": {"stage": "deleting nodes", "batch": 1,
			"report": {"run": %[2]q, "state": "running", "delete": true, "labels": {}, "types": {}, "kept_reasons": {}},
			"open": {"lots": [{"shelf": {"kind": "node", "name": "Event"}, "refs": [%q]}, {"shelf": {"kind": "relationship", "name": "T"}, "refs": [%q]}]}}}`,
			r.job.Source.StoreID, (run + 1).String(), refOf(format.KindDueNode, r.id("a")), refOf(format.KindRelationship, r.Int("MATCH ()-[r]->() RETURN id(r)")))
		r.check(archival.Update(ctx, r.job.Archive, runs.ControlID, "", func(stored *json.RawMessage) bool {
			*stored = json.RawMessage(control)
			return true
		}))
		want := int64(0)
		if committed {
			r.do("MATCH (a:Event) DETACH DELETE a")
			want = 1
		}
		r.copy()
		settled, err := runs.FindRun(ctx, r.job.Archive, run+1)
		r.check(err)
		r.balanced(settled)
		equal(t, "deleted", []int64{settled.Nodes.Deleted, settled.Relationships.Deleted, settled.Unsettled.Total()}, []int64{want, want, 0})
	}
}

// interruptPurge stops a purge after its first batch.
func (r *rig) interruptPurge() *runs.Report {
	r.t.Helper()
	ctx, interrupt := context.WithCancel(r.t.Context())
	r.at(purge.AfterHiding, interrupt)
	r.job.Delete = true
	stopped, err := r.job.Run(ctx)
	if !errors.Is(err, context.Canceled) || stopped.Nodes.Deleted == 0 || r.hidden() > 0 {
		r.t.Fatalf("the interrupted run gave %v and %+v", err, stopped)
	}
	return stopped
}

func TestTheStricterLimitWinsOnResume(t *testing.T) {
	r := newRig(t, "batch_size: 5, "+eventRule)
	r.fillChain(30)
	stopped := r.interruptPurge()
	r.job.Settings.MaxDeletePercent = 1
	refused := r.refuses(guard.Percent, "the limit is 1%")
	equal(t, "the run, and what it deleted", []any{refused.Run, refused.Nodes}, []any{stopped.Run, stopped.Nodes})
	equal(t, "live events", r.Int("MATCH (e:Event) RETURN count(e)"), 30-stopped.Nodes.Deleted)
}

func TestALoginThatMayNotSeeAllDeletesNothing(t *testing.T) {
	for name, rights := range map[string]func(context.Context) (neo4jdb.Rights, error){
		"DENY READ {ssn}": func(context.Context) (neo4jdb.Rights, error) {
			denial := usererror.New("DENY READ {ssn} ON GRAPH * NODE Person TO $role", "")
			return neo4jdb.Rights{Enterprise: true, Denials: []*usererror.Error{denial}}, nil
		},
		"cannot be read": func(context.Context) (neo4jdb.Rights, error) { return neo4jdb.Rights{}, errors.New("forbidden") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "batch_size: 5, "+eventRule)
			r.fillChain(30)
			r.job.Delete, r.job.readRights = true, rights
			refused := r.refuses(guard.Privileges, name)
			stored, err := runs.FindRun(t.Context(), r.job.Archive, refused.Run)
			r.check(err)
			equal(t, "the stored report", []any{stored.Error, stored.Nodes.Written, stored.Caveats()}, []any{refused.Error, int64(20), []string{"Nothing was deleted."}})

			r.job.readRights = nil
			stopped := r.interruptPurge()
			r.job.readRights = rights
			r.refuses(guard.Privileges, name)
			equal(t, "live events", r.Int("MATCH (e:Event) RETURN count(e)"), 30-stopped.Nodes.Deleted)
		})
	}
}
