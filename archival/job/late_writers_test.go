package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const familyRule = `rules: [{label: Event, time: at, take_along: ["-HAS->"]}]`

// eventually waits for a condition. The limit only keeps a broken test from hanging.
func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// startWriter returns once a statement waits for a lock. The channel gives its outcome.
func (r *rig) startWriter(cypher string) chan error {
	written := make(chan error, 1)
	go func() {
		_, err := r.Try(dates.Replace(cypher))
		written <- err
	}()
	r.eventually("the writer waits", func() bool {
		return len(written) > 0 || len(r.Run("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status")) > 0
	})
	return written
}

// startPurge runs a purge in the background. The function returned waits for its report.
func (r *rig) startPurge() func() *runs.Report {
	var report *runs.Report
	ended := make(chan error, 1)
	r.job.Delete = true
	go func() {
		var err error
		report, err = r.job.Run(r.t.Context())
		ended <- err
	}()
	return func() *runs.Report {
		r.t.Helper()
		r.check(<-ended)
		r.balanced(report)
		equal(r.t, "hidden nodes", r.hidden(), report.Hidden)
		return report
	}
}

// awaitHoldUp waits until the stored report, which the page shows, names a transaction.
func (r *rig) awaitHoldUp(transaction *testbed.OpenTransaction) {
	r.t.Helper()
	r.eventually("the report names "+transaction.ID, func() bool {
		run := r.control().Archiving
		return run != nil && strings.Contains(run.Report.Progress.Waiting, transaction.ID+" (user neo4j")
	})
}

// Each writer finds its node, and waits for its lock, after the purge has looked for such writers for the last time.
func TestALateWriter(t *testing.T) {
	const (
		find     = "MATCH (a:Event {name: 'a'}) "
		original = "a b c h l m a-T->h a-HAS->l a-HAS->m a-T->b b-T->c"
		aStays   = "a b h l m a-T->h a-HAS->l a-HAS->m a-T->b"
	)
	for _, c := range []struct {
		name, write, source, archive string
		nodes, links                 int64 // deleted in the end
	}{
		{"an edit", find + "SET a.v = 2", "h", "a'2 b c h l m a'2-T->h a'2-HAS->l a'2-HAS->m a'2-T->b b-T->c", 5, 5},
		{"a new time", find + "SET a.at = NEW", aStays, original, 1, 1},
		{"all properties", find + "SET a = {name: 'a', at: NEW}", aStays, original, 1, 1},
		{"a new relationship", find + "CREATE (a)-[:U]->(:Hub {name: 'i'})", "h i", original + " i a-U->i", 5, 6},
		{"a link to newer data", find + "CREATE (a)-[:U]->(:Event {name: 'n', at: NEW})",
			"a h l m n a-T->h a-HAS->l a-HAS->m a-U->n", original, 2, 2},
		{"a dependent", "MATCH (l:Line {name: 'l'}) SET l.v = 2", "h", "a b c h l'2 m a-T->h a-HAS->l'2 a-HAS->m a-T->b b-T->c", 5, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, familyRule)
			r.do(`CREATE (a:Event:Audit {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'}), (a)-[:HAS]->(:Line {name: 'l'}),
				(a)-[:HAS]->(:Line {name: 'm'}), (a)-[:T]->(:Event {name: 'b', at: OLD})-[:T]->(:Event {name: 'c', at: OLD})`)
			var written chan error
			r.at(purge.BeforeCommit, func() { written = r.startWriter(c.write) })
			report := r.purge()
			r.check(<-written)
			r.holds(c.source, c.archive)
			equal(t, "deleted, and incomplete", []int64{report.Nodes.Deleted, report.Relationships.Deleted, report.Incomplete()}, []int64{c.nodes, c.links, 0})
			if strings.HasPrefix(c.source, "a ") {
				equal(t, "a has its labels, and no more", r.Int("MATCH (a:Event:Audit) WHERE size(labels(a)) = 2 AND size(keys(a)) = 2 RETURN count(a)"), 1)
			}
		})
	}
}

// An application that has read a node's id may write by that id for as long as its transaction lasts.
func TestTheSecondStepWaits(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
	id, open := r.id("a"), r.Begin("RETURN 1")
	await := r.startPurge()
	r.eventually("the purge waits, or has deleted the node", func() bool {
		return strings.Contains(r.job.Meter.Read().Waiting, open.ID) || r.Int("MATCH (a {name: 'a'}) RETURN count(a)") == 0
	})
	equal(t, "nodes found", open.Run(fmt.Sprintf("MATCH (a) WHERE id(a) = %d SET a.v = 2 RETURN 1", id)), 1)
	open.Commit()
	equal(t, "counts", await().Nodes, runs.Counts{Due: 1, Written: 1, Seen: 1, Deleted: 1, PutBack: 1})
	r.holds("h", "a'2 h a'2-T->h")
}

func TestAKeyThatWasTakenMeanwhile(t *testing.T) {
	for _, c := range []struct{ name, settings, prepare string }{
		{"constrained", eventRule, "CREATE CONSTRAINT FOR (e:Event) REQUIRE e.number IS UNIQUE"},
		{"configured", "keys: {Event: [number]}, " + eventRule, "RETURN 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.settings)
			r.do(c.prepare, "CREATE (:Event {name: 'a', number: 1, at: OLD})-[:T]->(:Hub {name: 'h'})")
			r.at(purge.AfterHiding, func() {
				r.do("MATCH (a {name: 'a'}) SET a.v = 2 CREATE (a)-[:U]->(:Hub {name: 'i'})", "MERGE (e:Event {number: 1}) SET e.name = 'twin'")
			})
			report := r.purge()
			r.holds("h i twin", "a'2 h i a'2-T->h a'2-U->i")
			r.shows("its range", r.archived("2021"), "a'2 h i a'2-T->h a'2-U->i")
			equal(t, "deleted, and incomplete", []int64{report.Nodes.Deleted, report.Relationships.Deleted, report.Incomplete()}, []int64{1, 2, 1})
			equal(t, "named", []any{report.Problems[0].Reason, report.Problems[0].Name}, []any{runs.KeyTaken, "Event"})
		})
	}
}

func TestTwoLinkedNodesWhoseKeysWereTaken(t *testing.T) {
	r := newRig(t, "keys: {Event: [number]}, "+eventRule)
	r.do("CREATE (:Event {name: 'a', number: 1, at: OLD}), (:Event {name: 'b', number: 2, at: OLD})")
	r.at(purge.AfterHiding, func() {
		r.do("MATCH (a {name: 'a'}), (b {name: 'b'}) CREATE (a)-[:U]->(b)", "UNWIND [1, 2] AS n MERGE (e:Event {number: n}) SET e.name = 'twin'")
	})
	report := r.purge()
	r.holds("twin twin", "a b a-U->b")
	equal(t, "deleted, and named", []int64{report.Nodes.Deleted, report.Relationships.Deleted, report.NotPutBack[runs.KeyTaken]}, []int64{2, 1, 2})
}

func TestAKeylessEndThatWasMuchEdited(t *testing.T) {
	const edit = "MATCH (a {name: 'a'}), (h {name: 'h'}) SET a.at = NEW, h.count = 2, h.last = 2"
	for _, prompt := range []bool{true, false} {
		r := newRig(t, eventRule)
		r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h', count: 1, last: 1})")
		if prompt {
			r.at(purge.AfterHiding, func() { r.do(edit) })
			equal(t, "incomplete", r.purge().Incomplete(), 0)
			r.shows("the source", r.live(), "a h a-T->h")
		} else { // by now h could be another node
			r.leaveHidden()
			r.do(edit)
			report := r.purge()
			equal(t, "reported", []any{report.NotPutBack, report.PutBackOfEarlier}, []any{map[runs.Reason]int64{runs.Unattached: 1}, int64(1)})
			r.shows("the source", r.live(), "a h")
		}
	}
}

// The run is stopped while the locked hub is all that is left to do.
func TestAHubThatWasPutOffIsPurgedOnResume(t *testing.T) {
	r := newRig(t, eventRule)
	r.do(fmt.Sprintf("CREATE (hub:Event {name: 'hub', at: OLD}), (h:Hub {name: 'h'}) FOREACH (i IN range(0, %d) | CREATE (hub)-[:T]->(h))", purge.MaxBatchRelationships))
	open := r.Begin("MATCH (hub:Event) SET hub:Seen")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && r.job.Meter.Read().Phase != string(runs.StageRemoveHidden) {
			time.Sleep(10 * time.Millisecond)
		}
		interrupt()
	}()
	r.job.Delete = true
	if _, err := r.job.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	open.Commit()
	equal(t, "deleted", r.purge().Relationships.Deleted, purge.MaxBatchRelationships+1)
	r.shows("the source", r.live(), "h")
}

func TestAKeyThatWasNeverUniqueIsNotTaken(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("UNWIND [['a', OLD], ['b', OLD], ['new', NEW]] AS row CREATE (:Event {name: row[0], uuid: 'the device', at: row[1]})")
	r.at(purge.AfterHiding, func() { r.do("MATCH (a {name: 'a'}) SET a.at = NEW") })
	equal(t, "incomplete", r.purge().Incomplete(), 0)
	r.holds("a new", "a b")
}

func TestARelationshipWhoseEndIsGoneStaysPurged(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Hub {name: 'edited'})<-[:T]-(:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h', uuid: 1})")
	r.at(purge.AfterHiding, func() {
		r.do("MATCH (a {name: 'a'}), (edited {name: 'edited'}) SET a.at = NEW, edited.seen = true",
			"MATCH (h {name: 'h'}) SET h = {name: 'stranger', uuid: 2}") // as if it had taken the id
	})
	report := r.purge()
	r.holds("a edited stranger a-T->edited", "a edited h a-T->edited a-T->h")
	equal(t, "reported", []any{report.NotPutBack, report.Problems[0].Name, report.Relationships.Deleted}, []any{map[runs.Reason]int64{runs.EndGone: 1}, "T", int64(1)})
}

// leaveHidden ends a purge whose nodes a long transaction keeps hidden, and then ends that transaction.
func (r *rig) leaveHidden() *runs.Report {
	open := r.Begin("RETURN 1")
	r.job.hooks.FinalWait = 300 * time.Millisecond
	report := r.purge()
	open.Commit()
	r.job.hooks.FinalWait = 0
	if report.Incomplete() == 0 || !strings.Contains(report.HiddenFor, open.ID) {
		r.t.Errorf("the report does not say what is left: %+v", report)
	}
	return report
}

func TestWhatIsLeftHiddenIsFinishedLater(t *testing.T) {
	const graph = "CREATE (h:Hub {name: 'h'}) FOREACH (name IN ['a', 'b', 'c', 'd'] | CREATE (:Event {name: name, at: OLD})-[:T]->(h))"
	for name, finish := range map[string]func(*rig){
		"by a purge under other rules": func(r *rig) {
			r.configure("rules: [{label: Other, time: at}]")
			r.purge()
		},
		"before a restore": func(r *rig) {
			r.finishLeftovers()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "rules: [{label: '*', time: at}]")
			r.do(graph)
			equal(t, "hidden", r.leaveHidden().Hidden, 4)
			r.do("MATCH (a {name: 'a'}) SET a.v = 2, a:Event", "MATCH (b {name: 'b'}) SET b = {name: 'b', v: 2}")
			equal(t, "due among the hidden", r.copy().Nodes.Due, 0)
			r.tamper("node-event", `"c"`, func(string) string { return "" }) // so c cannot be proven

			finish(r)
			r.shows("the source", r.live(), "a'2 b'2 c h a'2-T->h b'2-T->h c-T->h")
			equal(t, "nodes with their label, and hidden", []int64{r.Int("MATCH (e:Event) RETURN count(e)"), r.hidden()}, []int64{3, 0})
		})
	}
}

func TestMoreHiddenBatchesThanTheQueueHolds(t *testing.T) {
	const nodes = purge.MaxQueuedBatches + 6
	r := newRig(t, "batch_size: 1, "+eventRule)
	r.do(fmt.Sprintf("UNWIND range(1, %d) AS i CREATE (:Event {name: 'e', at: OLD})", nodes))
	open := r.Begin("RETURN 1")
	await := r.startPurge()
	r.awaitHoldUp(open)
	equal(t, "hidden while a report runs", r.hidden(), nodes)
	open.Commit()
	equal(t, "deleted", await().Nodes.Deleted, nodes)
	r.shows("the source", r.live(), "")
}

func TestALockDoesNotStopTheRest(t *testing.T) {
	for name, lock := range map[string]string{
		"on a due node":                  "MATCH (e:Event {name: 'a'}) SET e.seen = true",
		"on a far end":                   "MATCH (h:Hub {name: 'h'}) SET h.seen = true",
		"on a neighbouring relationship": "MATCH (:Hub {name: 'h'})-[r:U]->() SET r.seen = true",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, eventRule)
			r.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})-[:U]->(:Hub {name: 'j'})",
				"CREATE (i:Hub {name: 'i'}) WITH i UNWIND range(1, 20) AS n CREATE (:Event {name: 'e', at: OLD})-[:T]->(i)")
			open := r.Begin(lock)
			time.Sleep(600 * time.Millisecond) // so old a transaction counts as one that holds the purge up
			await := r.startPurge()
			r.awaitHoldUp(open)
			r.eventually("the rest is hidden", func() bool { return r.hidden() == 20 })
			equal(t, "the phase that is stored", strings.HasPrefix(r.control().Archiving.Report.Progress.Phase, "copying"), false)
			open.Commit()
			report := await()
			equal(t, "deleted, and incomplete", []int64{report.Nodes.Deleted, report.Incomplete()}, []int64{21, 0})
		})
	}
}

func TestALockThatOutlastsTheRunIsNamed(t *testing.T) {
	r := newRig(t, "rules: [{type: T, time: at}]")
	r.do("CREATE (a:Hub {name: 'a'})-[:T {at: OLD}]->(a), (b:Hub {name: 'b'})-[:T {at: OLD}]->(b)")
	open := r.Begin("MATCH (:Hub {name: 'a'})-[r]->() SET r.seen = true")
	r.job.hooks.FinalWait = time.Second
	report := r.purge()
	equal(t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptBusy: 1})
	equal(t, "named", strings.Contains(report.Problems[0].Detail, open.ID), true)
	r.shows("the source", r.live(), "a b a-T->a")
}

func TestAHalfStrippedHubGetsItsRelationshipsBack(t *testing.T) {
	const links, lines = purge.MaxBatchRelationships - 10, 30
	for _, c := range []struct{ name, change, settings string }{
		{"a newer link", "MATCH (hub {name: 'hub'}) CREATE (hub)-[:U]->(:Event {name: 'new', at: NEW})", familyRule},
		{"other rules", "RETURN 1", "rules: [{label: Other, time: at}]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, familyRule)
			r.do(fmt.Sprintf(`CREATE (hub:Event {name: 'hub', at: OLD}), (h:Hub {name: 'h'})
				FOREACH (i IN range(1, %d) | CREATE (hub)-[:HAS]->(:Line {name: 'line', v: i}))
				FOREACH (i IN range(1, %d) | CREATE (hub)-[:T {v: i}]->(h))`, lines, links))
			ctx, interrupt := context.WithCancel(t.Context())
			r.at(purge.AfterHiding, interrupt)
			r.job.Delete = true
			if stopped, err := r.job.Run(ctx); !errors.Is(err, context.Canceled) || stopped.Relationships.Deleted != purge.MaxBatchRelationships || r.hidden() == 0 {
				t.Fatalf("the interrupted run gave %v and %+v, and left %d nodes hidden", err, stopped, r.hidden())
			}
			r.do(c.change)
			r.configure(c.settings)
			equal(t, "incomplete", r.purge().Incomplete(), 0)
			equal(t, "relationships", r.Int("MATCH (:Event)-[r:T]->(:Hub) RETURN count(DISTINCT r.v) + count(r)"), 2*links)
			equal(t, "dependents", r.Int("MATCH (:Event)-[:HAS]->(l:Line) RETURN count(l)"), lines)

			r.configure(familyRule)
			equal(t, "relationships that the archive did not know", r.copy().Relationships.Written, r.Int("MATCH ()-[r:U]->() RETURN count(r)"))
		})
	}
}
