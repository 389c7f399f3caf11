package job

import (
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// The writer starts when the purge has compared and not yet deleted. It must wait for the lock, and the purge must give
// way to it.
func TestAWriterUnderTheLock(t *testing.T) {
	cases := []struct{ name, write, archive string }{
		{
			name:    "a node",
			write:   "MATCH (a {name: 'a'}) SET a.v = 2",
			archive: "a'2 h a'2-T->h",
		},
		{
			name:    "a relationship",
			write:   "MATCH ()-[r:T]->() SET r.v = 2",
			archive: "a h a-T'2->h",
		},
		{
			name:    "a new relationship",
			write:   "MATCH (a {name: 'a'}), (h {name: 'h'}) CREATE (a)-[:U]->(h)",
			archive: "a h a-T->h a-U->h",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, eventRule)
			f.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
			var written chan error
			f.onceAt(purge.BeforeDelete, func() { written = f.startWriter(c.write) })
			f.purge()
			err := <-written
			if isDeadlock(err) { // The writer was told that it failed, so nothing is lost.
				f.wantGraphs("h", "a h a-T->h")
				return
			}
			f.check(err)
			f.wantGraphs("h", c.archive)
		})
	}
}

func TestALockDoesNotStopTheRest(t *testing.T) {
	locks := map[string]string{
		"on a due node":                  "MATCH (e:Event {name: 'a'}) SET e.seen = true",
		"on a neighbour":                 "MATCH (h:Hub {name: 'h'}) SET h.seen = true",
		"on a neighbouring relationship": "MATCH (:Hub {name: 'h'})-[r:U]->() SET r.seen = true",
	}
	for name, lock := range locks {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventRule)
			f.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})-[:U]->(:Hub {name: 'j'})")
			f.do(`CREATE (i:Hub {name: 'i'}) WITH i UNWIND range(1, 20) AS n
				CREATE (:Event {name: 'e', at: OLD})-[:T]->(i)`)
			open := f.Begin(lock)
			time.Sleep(600 * time.Millisecond) // A transaction of this age counts as one that blocks the purge.
			awaitReport := f.startPurge()
			f.awaitBlockedBy(open)
			f.eventually("the rest is hidden", func() bool { return f.hiddenNodes() == 20 })
			phase := f.control().Archiving.Report.Progress.Phase
			if strings.HasPrefix(phase, "copying") {
				t.Errorf("the stored phase is still %q", phase)
			}
			open.Commit()
			report := awaitReport()
			equal(t, "deleted", report.Nodes.Deleted, 21)
			equal(t, "incomplete", report.Incomplete(), 0)
		})
	}
}

func TestALockThatOutlastsTheRunIsNamed(t *testing.T) {
	f := newFixture(t, "rules: [{type: T, time: at}]")
	f.do("CREATE (a:Hub {name: 'a'})-[:T {at: OLD}]->(a), (b:Hub {name: 'b'})-[:T {at: OLD}]->(b)")
	open := f.Begin("MATCH (:Hub {name: 'a'})-[r]->() SET r.seen = true")
	f.job.hooks.FinalWait = time.Second
	report := f.purge()
	equal(t, "kept", report.KeptReasons, map[runs.Reason]int64{runs.KeptBusy: 1})
	equal(t, "named", strings.Contains(report.Problems[0].Detail, open.ID), true)
	f.wantSource("a b a-T->a")
}
