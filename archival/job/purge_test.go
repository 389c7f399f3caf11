package job

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestNewerDataKeepsItsLinks(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(b:Event {name: 'b', at: OLD})-[:T]->(:Event {name: 'new', at: NEW}), (b)-[:T]->(:Hub {name: 'h'})")
	const all = "a b new h a-T->b b-T->new b-T->h"
	report := r.purge()
	equal(t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptByNewerData: 1, runs.KeptWithEnds: 2})
	equal(t, "incomplete", report.Incomplete(), 0)
	r.holds("b new h b-T->new b-T->h", all)
	r.job.Settings.CutLinks = true
	r.purge()
	r.holds("new h", all)
}

// Each change lands after the read-back, when only the lock is still ahead, and in the long suite also just after the
// copy.
func TestChangesBeforeTheLock(t *testing.T) {
	const dense = "MATCH (a {name: 'a'}), (h {name: 'h'}) UNWIND range(1, 60) AS i CREATE (a)-[:D]->(h)"
	denseLinks := strings.Repeat(" a-D->h", 60)
	for _, c := range []struct{ name, prepare, change, source, archive string }{
		{"an edit", "", "MATCH (a {name: 'a'}) SET a.v = 2", "h", "a'2 h a'2-T'1->h"},
		{"1 becomes 1.0", "MATCH (a {name: 'a'}) SET a.w = 1", "MATCH (a {name: 'a'}) REMOVE a.w SET a.w = 1.0", "h", "a h a-T'1->h"},
		{"a new label", "", "MATCH (a {name: 'a'}) SET a:Audit", "h", "a h a-T'1->h"},
		{"a time moved forward", "", "MATCH (a {name: 'a'}) SET a.at = NEW", "a h a-T'1->h", "a h a-T'1->h"},
		{"a far end becomes new", "", "MATCH (h {name: 'h'}) SET h:Event, h.at = NEW", "a h a-T'1->h", "a h a-T'1->h"},
		{"a new relationship", "", "MATCH (a {name: 'a'}) CREATE (a)-[:U]->(:Hub {name: 'i'})", "h i", "a h i a-T'1->h a-U->i"},
		{"a link to newer data", "", "MATCH (a {name: 'a'}) CREATE (a)-[:U]->(:Event {name: 'n', at: NEW})", "a h n a-T'1->h a-U->n", "a h a-T'1->h"},
		{"an edited relationship", "", "MATCH ()-[r:T]->() SET r.v = 2", "h", "a h a-T'2->h"},
		{"a new relationship on a dense node", dense, "MATCH (a {name: 'a'}), (h {name: 'h'}) CREATE (h)-[:U]->(a)", "h", "a h a-T'1->h h-U->a" + denseLinks},
		{"an edited relationship on a dense node", dense, "MATCH ()-[r:T]->() SET r.v = 2", "h", "a h a-T'2->h" + denseLinks},
		{"the application deletes it", "", "MATCH (a {name: 'a'}) DETACH DELETE a", "h", "a h a-T'1->h"},
	} {
		for _, step := range []purge.Moment{purge.BeforeLock, purge.BeforeScan}[:testbed.Scale(1, 2)] {
			t.Run(c.name+" "+string(step), func(t *testing.T) {
				r := newRig(t, eventRule)
				r.do("CREATE (:Event {name: 'a', at: OLD})-[:T {v: 1}]->(:Hub {name: 'h', uuid: 1})")
				if c.prepare != "" {
					r.do(c.prepare)
				}
				r.at(step, func() { r.do(c.change) })
				report := r.purge()
				r.holds(c.source, c.archive)
				if equal(t, "incomplete", report.Incomplete(), 0); c.source == "h" && report.Nodes.Deleted == 1 && report.Recopied == 0 {
					t.Error("it was deleted without a new copy")
				}
			})
		}
	}
}

func TestIDsAreReusedBeforeTheLock(t *testing.T) {
	for _, step := range []purge.Moment{purge.BeforeScan, purge.BeforeLock} {
		r := newRig(t, eventRule)
		r.do("CREATE (:Event {name: 'a', uuid: 1, at: OLD})-[:T {v: 1}]->(:Hub {name: 'h', uuid: 2})")
		id := r.id("a")
		r.at(step, func() {
			r.do("MATCH (a {name: 'a'}) DETACH DELETE a")
			r.reuseNode(id, "n:Event, n = {name: 'b', uuid: 3, at: OLD}")
		})
		r.purge()
		r.holds("h", "a b h a-T'1->h")
	}
}

func TestAFarEndIsReplacedAfterTheCopy(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h', uuid: 1})")
	r.at(purge.BeforeScan, func() { r.do("MATCH (h:Hub) SET h = {name: 'i', uuid: 2}") }) // as if it had taken the id
	r.purge()
	r.holds("i", "a i a-T->i")
}

func TestDamageAfterTheCopy(t *testing.T) {
	alter := func(source string) string { return strings.Replace(source, `"v":1`, `"v":7`, 1) }
	remove := func(string) string { return "" }
	for name, damage := range map[string]func(*rig){
		"a node is deleted":         func(r *rig) { r.tamper("node-event", `"a"`, remove) },
		"a node is altered":         func(r *rig) { r.tamper("node-event", `"a"`, alter) },
		"a relationship is deleted": func(r *rig) { r.tamper("rel-t", `"v"`, remove) },
		"a relationship is altered": func(r *rig) { r.tamper("rel-t", `"v"`, alter) },
		"a far end is deleted":      func(r *rig) { r.tamper("context", `"h"`, remove) },
		"a far end is altered":      func(r *rig) { r.tamper("context", `"h"`, alter) },
		"an index is deleted":       func(r *rig) { r.server.Do("DELETE", r.server.Prefix+"-node-event", "") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, eventRule)
			r.do("CREATE (:Event {name: 'a', at: OLD, v: 1})-[:T {v: 1}]->(:Hub {name: 'h', v: 1})")
			r.at(purge.BeforeScan, func() { damage(r) })
			r.purge()
			r.holds("h'1", "a'1 h'1 a'1-T'1->h'1")
		})
	}
}

// The writer starts when the purge has compared and not yet deleted. It must wait for the lock, and be given way to.
func TestAWriterUnderTheLock(t *testing.T) {
	for _, c := range []struct{ name, write, archive string }{
		{"a node", "MATCH (a {name: 'a'}) SET a.v = 2", "a'2 h a'2-T->h"},
		{"a relationship", "MATCH ()-[r:T]->() SET r.v = 2", "a h a-T'2->h"},
		{"a new relationship", "MATCH (a {name: 'a'}), (h {name: 'h'}) CREATE (a)-[:U]->(h)", "a h a-T->h a-U->h"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, eventRule)
			r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
			written := make(chan error, 1)
			r.at(purge.BeforeDelete, func() {
				go func() {
					_, err := r.Try(c.write)
					written <- err
				}()
				for len(written) == 0 && len(r.Run("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status")) == 0 {
					time.Sleep(10 * time.Millisecond)
				}
			})
			r.purge()
			if err := <-written; err != nil && strings.Contains(err.Error(), "DeadlockDetected") {
				c.archive = "a h a-T->h" // the writer was told, so nothing is lost
			} else {
				r.check(err)
			}
			r.holds("h", c.archive)
		})
	}
}

func TestGuards(t *testing.T) {
	r := newRig(t, "max_delete_percent: 25, "+eventRule)
	r.do("UNWIND [OLD, OLD, NEW, NEW] AS at CREATE (:Event {name: 'e', at: at})")
	refuses := func(guard, advice string) {
		t.Helper()
		r.job.Delete = true
		report, err := r.job.Run(t.Context())
		var refusal *archival.Refusal
		if !errors.As(err, &refusal) || refusal.Guard != guard || !strings.Contains(refusal.Error(), advice) || report.State != runs.Refused {
			t.Fatalf("want a refusal by %s, got %v", guard, err)
		}
		plan, err := r.job.Plan(t.Context())
		r.check(err)
		equal(t, "the plan's verdict", plan.Refusal(), error(refusal))
	}
	refuses(guard.Percent, "--max-delete-percent 50")
	r.holds("e e e e", "e e")

	r.job.Settings.MinAge = when.MustAge("100y")
	refuses(guard.MinAge, "--older-than 100y")
	r.job.Settings.MinAge = when.MustAge("1d")

	// What newer links keep is not weighed.
	r.do("MATCH (a {at: OLD}), (b {at: NEW}) WITH a, b LIMIT 1 CREATE (a)-[:T]->(b)")
	equal(t, "deleted", r.purge().Nodes.Deleted, 1)
}

func TestTheBudgetHoldsWhenMoreFallsDue(t *testing.T) {
	r := newRig(t, "max_delete_percent: 50, "+eventRule)
	r.do("UNWIND [OLD, NEW, NEW, NEW] AS at CREATE (:Event {name: 'e', at: at})")
	r.at(purge.BeforeScan, func() { r.do("MATCH (e) SET e.at = OLD") })
	report := r.purge()
	equal(t, "deleted, and incomplete", []int64{report.Nodes.Deleted, report.Incomplete()}, []int64{2, 2})
}

func TestAHoldSparesWhatARunWrote(t *testing.T) {
	r := newRig(t, "max_delete_percent: 25, "+eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})")
	held := r.copy().Run
	hold := func(length time.Duration) {
		lease, err := runs.Acquire(t.Context(), r.job.Archive, time.Minute)
		r.check(err)
		lease.Note(func(c *runs.Control) { c.ProtectedUntil = map[format.RunID]time.Time{held: time.Now().Add(length)} })
		lease.Release()
	}
	hold(time.Hour)
	r.do("MATCH (a) SET a.v = 2")
	equal(t, "kept", r.purge().KeptReasons, map[runs.Reason]int64{runs.KeptProtected: 1})
	hold(-time.Hour)
	r.job.Settings.MaxDeletePercent = 100
	r.purge()
	r.holds("", "a'2")
}

func TestHubsAreStripped(t *testing.T) {
	const links = 2*purge.MaxBatchRelationships + 100
	r := newRig(t, eventRule)
	r.do(fmt.Sprintf(`CREATE (hub:Event {name: 'hub', at: OLD}), (h:Hub {name: 'h'}), (:Event {name: 'after', at: OLD})-[:U]->(hub), (hub)-[:U]->(hub)
		WITH hub, h UNWIND range(1, %d) AS i CREATE (hub)-[:T]->(h)`, links),
		"MATCH (hub {name: 'hub'}) CREATE (hub)-[:U]->(:Event {name: 'new', at: NEW})")
	count := func() int64 { return r.Int("MATCH ()-[r:T]->() RETURN count(r)") }
	equal(t, "kept whole for one newer link", []int64{r.purge().KeptReasons[runs.KeptByNewerData], count()}, []int64{1, links})

	r.do("MATCH (n {name: 'new'}) DETACH DELETE n")
	transactions := 0
	r.job.hooks.At = func(step purge.Moment) {
		if step == purge.BeforeLock {
			if transactions++; transactions == 2 {
				r.do("MATCH (hub {name: 'hub'}) SET hub.at = NEW")
			}
		}
	}
	report := r.purge()
	equal(t, "edited halfway", []int64{report.KeptReasons[runs.KeptNotDue], report.Incomplete(), report.Relationships.Deleted, count()}, []int64{1, 0, 0, links})

	r.do("MATCH (hub {name: 'hub'}) SET hub.at = OLD")
	r.purge()
	r.holds("h", "hub h after new after-U->hub hub-U->hub hub-U->new"+strings.Repeat(" hub-T->h", links))
}

func TestWhatCannotBeArchivedStays(t *testing.T) {
	testbed.SkipUnlessLong(t)
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Event {name: 'huge', at: OLD}), (:Event {name: 'b', at: OLD})")
	// Each control character takes six bytes as JSON.
	r.Run("MATCH (n {name: 'huge'}) SET n.text = $text", map[string]any{"text": strings.Repeat("\x01", format.MaxContentBytes/6+1)})
	report := r.purge()
	equal(t, "counts", []runs.Counts{report.Nodes, report.Relationships},
		[]runs.Counts{{Due: 3, Written: 2, NotArchivable: 1, Seen: 3, Deleted: 1, Kept: 2}, {Due: 1, NotArchivable: 1, Seen: 1, Kept: 1}})
	if report.Incomplete() == 0 || !strings.Contains(report.Problems[0].Detail, "64 MiB") {
		t.Errorf("the report does not name it: %+v", report.Problems)
	}
	r.holds("a huge a-T->huge", "a b")
}

func TestNodesTooLargeToTravelTogether(t *testing.T) {
	r := newRig(t, eventRule)
	// Together they are past the test server's limit for one transaction.
	text := map[string]any{"text": strings.Repeat("x", 5<<20)}
	for range 16 {
		r.Run("CREATE (:Event {name: 'a', at: date('2020-01-01'), text: $text})", text)
	}
	equal(t, "counts", r.purge().Nodes, runs.Counts{Due: 16, Written: 16, Seen: 16, Deleted: 16})
}

func TestAStepIsDeletedInSeveralTransactions(t *testing.T) {
	const nodes = purge.MaxChunkCandidates + purge.MaxBatchGroups + 1
	r := newRig(t, eventRule)
	r.do(fmt.Sprintf(`UNWIND range(1, %d) AS i CREATE (n:Event {at: OLD}) WITH collect(n) AS ring
		UNWIND range(0, size(ring) - 1) AS i WITH ring[i] AS a, ring[(i + %d) %% size(ring)] AS b CREATE (a)-[:T]->(b)`, nodes, purge.MaxBatchGroups+1))
	report := r.purge()
	equal(t, "deleted, and copied again", []int64{report.Nodes.Deleted, report.Relationships.Deleted, report.Recopied}, []int64{nodes, nodes, 0})
	r.check(r.job.Archive.EachReceiptSince(t.Context(), 0, func(receipt *format.Receipt) error {
		if len(receipt.Nodes) > purge.MaxBatchGroups {
			t.Errorf("one transaction deleted %d nodes", len(receipt.Nodes))
		}
		return nil
	}))
}
