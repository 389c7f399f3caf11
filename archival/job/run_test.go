package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// fillChain creates events named e1, e2… that each link to the one before and to a hub. The first two thirds are due,
// and the last of those is kept by its newer link.
func (r *rig) fillChain(events int) (nodes, links runs.Counts) {
	due := int64(events * 2 / 3)
	r.do(fmt.Sprintf(`CREATE (h:Hub {name: 'h', uuid: 0}) WITH h UNWIND range(1, %d) AS i
		CREATE (e:Event {name: 'e' + i, uuid: i, at: CASE WHEN i <= %d THEN OLD ELSE NEW END})-[:ON]->(h)
		WITH collect(e) AS chain UNWIND range(1, size(chain) - 1) AS i WITH chain[i] AS e, chain[i - 1] AS before CREATE (e)-[:AFTER]->(before)`, events, due))
	return runs.Counts{Due: due, Written: due, Seen: due, Deleted: due - 1, Kept: 1}, runs.Counts{Due: 2 * due, Written: 2 * due, Seen: 2 * due, Deleted: 2*due - 2, Kept: 2}
}

func TestARunThatIsOutOfTimeResumes(t *testing.T) {
	r := newRig(t, "batch_size: 5, max_duration: 1s, max_rate: 40, "+eventRule)
	nodes, links := r.fillChain(30)
	r.job.Settings.Before, r.job.Settings.OlderThan = "", when.MustAge(fmt.Sprint(int(time.Since(time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)).Hours()), "h"))
	r.job.Delete = true
	first, err := r.job.Run(t.Context())
	if !errors.Is(err, archival.ErrOutOfTime) || first.State != runs.Stopped {
		t.Fatalf("the first try gave %v", err)
	}
	last := first
	for tries := 0; errors.Is(err, archival.ErrOutOfTime) && tries < 500; tries++ {
		last, err = r.job.Run(t.Context())
	}
	r.check(err)
	r.balanced(last)
	equal(t, "the run and its cutoff", []any{last.Run, last.Cutoff}, []any{first.Run, first.Cutoff})
	equal(t, "the counts", []runs.Counts{last.Nodes, last.Relationships}, []runs.Counts{nodes, links})
}

func TestAnInterruptFinishesTheBatch(t *testing.T) {
	r := newRig(t, "batch_size: 5, "+eventRule)
	r.fillChain(30)
	ctx, interrupt := context.WithCancel(t.Context())
	r.at(purge.BeforeDelete, interrupt)
	r.job.Delete = true
	stopped, err := r.job.Run(ctx)
	if !errors.Is(err, context.Canceled) || stopped.Nodes.Deleted == 0 || stopped.Nodes.Deleted > 5 || r.Int("MATCH (e:Event) RETURN count(e)") != 30-stopped.Nodes.Deleted {
		t.Fatalf("the interrupted run gave %v and %+v", err, stopped.Nodes)
	}

	r.job.Settings.Before = "2022" // another request
	if next := r.purge(); next.Run == stopped.Run {
		t.Error("a run with another cutoff was resumed")
	}
	reports, err := runs.Runs(t.Context(), r.job.Archive, 10)
	r.check(err)
	equal(t, "the history", []any{len(reports), reports[1].State, reports[1].Nodes}, []any{2, runs.Abandoned, stopped.Nodes})
}

func TestDocumentsGoMissingWhileARunIsStopped(t *testing.T) {
	r := newRig(t, "batch_size: 2, max_duration: 1s, max_rate: 2, "+eventRule)
	nodes, _ := r.fillChain(30)
	for written := int64(0); written == 0; {
		report, err := r.job.Run(t.Context())
		if !errors.Is(err, archival.ErrOutOfTime) {
			t.Fatal(err)
		}
		written = report.Nodes.Written
	}
	r.server.Do("DELETE", r.server.Prefix+"-node-event", "")
	r.configure(eventRule)
	r.connect(r.URL, r.server.URL)
	equal(t, "due", r.copy().Nodes.Due, nodes.Due)
	equal(t, "entities", len(r.archived()), int(3*nodes.Due+2))
}

func TestARedArchiveStopsARun(t *testing.T) {
	r := newRig(t, eventRule)
	r.do("CREATE (:Event {name: 'a', at: OLD})")
	r.copy()
	r.server.Do("PUT", r.server.Prefix+"-node-lost?wait_for_active_shards=0", fmt.Sprintf(`{"settings": {"index.routing.allocation.require._name": "nowhere"},
		"aliases": {"%s-nodes": {}}, "mappings": {"_meta": {"coldgraph_format": 1, "prefix": "%[1]s"}}}`, r.server.Prefix))
	r.server.Do("POST", "_cluster/reroute", "") // until the server has tried to place the shard, it calls the index yellow
	r.job.Delete = true
	if _, err := r.job.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "is red") {
		t.Errorf("a red index gave %v", err)
	}
	r.shows("the source", r.live(), "a")
}

func TestALeaseIsWatchedAndFenced(t *testing.T) {
	server := testbed.Elasticsearch(t)
	proxy := testbed.Proxy(t, strings.TrimPrefix(server.URL, "http://"))
	open := func(url string) archival.Archive { return testarchive.Open(t, url, server.Prefix) }
	first, err := runs.Acquire(t.Context(), open("http://"+proxy.Addr), 3*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer first.Release()
	if _, err := runs.Acquire(t.Context(), open(server.URL), time.Minute); !errors.Is(err, archival.ErrHeld) {
		t.Fatalf("a lease that is renewed gave %v", err)
	}

	proxy.Refuse(true)
	proxy.Cut()
	second, err := runs.Acquire(t.Context(), open(server.URL), time.Minute)
	for errors.Is(err, archival.ErrHeld) { // a renewal was already on its way
		second, err = runs.Acquire(t.Context(), open(server.URL), time.Minute)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer second.Release()
	if first.Check() == nil {
		t.Error("the first holder may still delete")
	}
	proxy.Refuse(false)
	if err := first.Commit(func(*runs.Control) {}); !errors.Is(err, archival.ErrHeld) {
		t.Errorf("the first holder's save gave %v", err)
	}
}
