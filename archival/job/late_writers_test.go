package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// Each writer finds its node, and waits for its lock, after the purge has looked for such writers for the last time.
func TestALateWriter(t *testing.T) {
	const (
		matchA   = "MATCH (a:Event {name: 'a'}) "
		original = "a b c h l m a-T->h a-HAS->l a-HAS->m a-T->b b-T->c"
		aStays   = "a b h l m a-T->h a-HAS->l a-HAS->m a-T->b"
	)
	cases := []struct {
		name, write, source, archive       string
		deletedNodes, deletedRelationships int64
	}{
		{
			name:                 "an edit",
			write:                matchA + "SET a.v = 2",
			source:               "h",
			archive:              "a'2 b c h l m a'2-T->h a'2-HAS->l a'2-HAS->m a'2-T->b b-T->c",
			deletedNodes:         5,
			deletedRelationships: 5,
		},
		{
			name:                 "a new time",
			write:                matchA + "SET a.at = NEW",
			source:               aStays,
			archive:              original,
			deletedNodes:         1,
			deletedRelationships: 1,
		},
		{
			name:                 "all properties",
			write:                matchA + "SET a = {name: 'a', at: NEW}",
			source:               aStays,
			archive:              original,
			deletedNodes:         1,
			deletedRelationships: 1,
		},
		{
			name:                 "a new relationship",
			write:                matchA + "CREATE (a)-[:U]->(:Hub {name: 'i'})",
			source:               "h i",
			archive:              original + " i a-U->i",
			deletedNodes:         5,
			deletedRelationships: 6,
		},
		{
			name:                 "a relationship to newer data",
			write:                matchA + "CREATE (a)-[:U]->(:Event {name: 'n', at: NEW})",
			source:               "a h l m n a-T->h a-HAS->l a-HAS->m a-U->n",
			archive:              original,
			deletedNodes:         2,
			deletedRelationships: 2,
		},
		{
			name:                 "a dependent",
			write:                "MATCH (l:Line {name: 'l'}) SET l.v = 2",
			source:               "h",
			archive:              "a b c h l'2 m a-T->h a-HAS->l'2 a-HAS->m a-T->b b-T->c",
			deletedNodes:         5,
			deletedRelationships: 5,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, takeAlongRule)
			f.do(`CREATE (a:Event:Audit {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'}),
				(a)-[:HAS]->(:Line {name: 'l'}),
				(a)-[:HAS]->(:Line {name: 'm'}),
				(a)-[:T]->(:Event {name: 'b', at: OLD})-[:T]->(:Event {name: 'c', at: OLD})`)
			var written chan error
			f.onceAt(purge.BeforeCommit, func() { written = f.startWriter(c.write) })
			report := f.purge()
			f.check(<-written)
			f.wantGraphs(c.source, c.archive)
			equal(t, "deleted nodes", report.Nodes.Deleted, c.deletedNodes)
			equal(t, "deleted relationships", report.Relationships.Deleted, c.deletedRelationships)
			equal(t, "incomplete", report.Incomplete(), 0)
			if strings.HasPrefix(c.source, "a ") { // The node a went back.
				intact := f.Int("MATCH (a:Event:Audit) WHERE size(labels(a)) = 2 AND size(keys(a)) = 2 RETURN count(a)")
				equal(t, "nodes with just the labels and properties of a", intact, 1)
			}
		})
	}
}

// An application that has read a node's id may write by that id for as long as its transaction lasts.
func TestTheSecondStepWaits(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})-[:T]->(:Hub {name: 'h'})")
	id := f.nodeID("a")
	open := f.Begin("RETURN 1")
	awaitReport := f.startPurge()
	f.eventually("the purge waits, or has deleted the node", func() bool {
		waits := strings.Contains(f.job.Meter.Read().Waiting, open.ID)
		return waits || f.Int("MATCH (a {name: 'a'}) RETURN count(a)") == 0
	})
	found := open.Run(fmt.Sprintf("MATCH (a) WHERE id(a) = %d SET a.v = 2 RETURN 1", id))
	equal(t, "nodes found", found, 1)
	open.Commit()
	equal(t, "nodes", awaitReport().Nodes, runs.Counts{Due: 1, Written: 1, Seen: 1, Deleted: 1, PutBack: 1})
	f.wantGraphs("h", "a'2 h a'2-T->h")
}

func TestWhatIsLeftHiddenIsFinishedLater(t *testing.T) {
	cases := map[string]func(*fixture){
		"by a purge under other rules": func(f *fixture) {
			f.configure("rules: [{label: Other, time: at}]")
			f.purge()
		},
		"before a restore": (*fixture).finishLeftovers,
	}
	for name, finish := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "rules: [{label: '*', time: at}]")
			f.do(`CREATE (h:Hub {name: 'h'})
				FOREACH (name IN ['a', 'b', 'c', 'd'] | CREATE (:Event {name: name, at: OLD})-[:T]->(h))`)
			equal(t, "hidden", f.leaveHidden().Hidden, 4)
			f.do("MATCH (a {name: 'a'}) SET a.v = 2, a:Event", "MATCH (b {name: 'b'}) SET b = {name: 'b', v: 2}")
			equal(t, "due among the hidden", f.copy().Nodes.Due, 0)
			f.tamper("node-event", `"c"`, deleteDocument) // Without its document, c cannot be proven.

			finish(f)
			f.wantSource("a'2 b'2 c h a'2-T->h b'2-T->h c-T->h")
			equal(t, "nodes with their label", f.liveEvents(), 3)
			equal(t, "hidden in the end", f.hiddenNodes(), 0)
		})
	}
}

func TestMoreHiddenBatchesThanTheQueueHolds(t *testing.T) {
	const nodes = purge.MaxQueuedBatches + 6
	f := newFixture(t, "batch_size: 1, "+eventRule)
	f.do(fmt.Sprintf("UNWIND range(1, %d) AS i CREATE (:Event {name: 'e', at: OLD})", nodes))
	open := f.Begin("RETURN 1")
	awaitReport := f.startPurge()
	f.awaitBlockedBy(open)
	equal(t, "hidden while a report runs", f.hiddenNodes(), nodes)
	open.Commit()
	equal(t, "deleted", awaitReport().Nodes.Deleted, nodes)
	f.wantSource("")
}
