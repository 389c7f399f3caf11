package job

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
)

// A headerCounter counts the headers that a run reads in order to compare the source with them.
type headerCounter struct {
	archival.Archive
	headers atomic.Int64
}

func (c *headerCounter) HoldersAt(
	ctx context.Context, kind format.Kind, ids []int64, query archival.HolderQuery, run format.RunID,
) ([]format.Header, error) {
	headers, err := c.Archive.HoldersAt(ctx, kind, ids, query, run)
	c.headers.Add(int64(len(headers)))
	return headers, err
}

// Each night an event is purged and another takes its id, one more is kept for good, and the hub is edited.
func TestANightReadsNoPurgedVersion(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Hub {name: 'h', uuid: 0, v: 0}), (:Event {name: 'new', at: NEW}), (:Event {name: 'e', at: OLD})")
	id := f.nodeID("e")
	counter := &headerCounter{Archive: f.job.Archive}
	f.job.Archive = counter

	for night := range int64(3) {
		f.do(`MATCH (e {name: 'e'}), (h:Hub), (new {name: 'new'}) SET h.v = h.v + 1
			CREATE (e)-[:T]->(h), (:Event {name: 'kept', at: OLD})-[:T]->(new)`)
		f.purge()
		f.reuseNodeID(id, "n:Event, n = {name: 'e', at: OLD}")

		counter.headers.Store(0)
		equal(t, "nodes written", f.copy().Nodes.Written, 1)
		// These are the hub, the newer event, and the kept ones with their relationships. The newer event is read as an
		// end.
		equal(t, "headers read", counter.headers.Load(), 2+2*(night+1))
	}
}

func TestTheRecordOfWhatIsUnpurgedIsOnlyACache(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do(`CREATE (:Event {name: 'purged', at: OLD}),
		(:Event {name: 'kept', at: OLD})-[:T]->(:Event {name: 'new', at: NEW})`)
	id := f.nodeID("purged")
	f.purge()
	f.reuseNodeID(id, "n:Event, n = {name: 'purged', at: OLD}")

	f.server.Do(http.MethodDelete, f.job.Archive.Names().State()+"/_doc/"+holders.RecordID, "")
	report := f.copy()
	equal(t, "nodes written", report.Nodes.Written, 1)
	equal(t, "nodes unchanged", report.Nodes.Unchanged, 1)
	f.wantGraph("the archive", f.archived(), "purged purged kept new kept-T->new")
}

// A kill between a new version and the ending of the old one leaves two without an ending.
func TestASupersededVersionIsEndedByTheNextRun(t *testing.T) {
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', uuid: 1, at: OLDER})-[:T]->(:Hub {name: 'h', uuid: 0})")
	f.job.Settings.Before = "2020-07"
	f.copy()

	f.do("MATCH (a)-->(h) SET a.at = OLD, h.v = 2")
	f.job.Settings.Before = "2023"
	sound := f.job.Archive
	f.job.Archive = cannotEnd{sound}
	if _, err := f.job.Run(t.Context()); err == nil {
		t.Fatal("the run ended nothing")
	}

	f.job.Archive = sound
	f.purge()
	f.wantGraph("2020", f.archivedIn("2020"), "h'2")
	f.wantGraph("2021", f.archivedIn("2021"), "a h'2 a-T->h'2")
}

type cannotEnd struct{ archival.Archive }

func (cannotEnd) End(_ context.Context, _ format.Kind, versions []archival.EndedVersion) error {
	if len(versions) == 0 {
		return nil
	}
	return context.DeadlineExceeded
}
