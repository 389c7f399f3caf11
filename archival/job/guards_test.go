package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func TestGuards(t *testing.T) {
	f := newFixture(t, "max_delete_percent: 25, "+eventRule)
	f.do("UNWIND [OLD, OLD, NEW, NEW] AS at CREATE (:Event {name: 'e', at: at})")
	wantRunAndPlanRefused := func(guardName, advice string) {
		t.Helper()
		f.job.Delete = true
		report, err := f.job.Run(t.Context())
		refusal, refused := errors.AsType[*archival.Refusal](err)
		if !refused || refusal.Guard != guardName || report.State != runs.Refused {
			t.Fatalf("want a refusal by %s, got %v", guardName, err)
		}
		f.wantPhrases(refusal.Error(), []string{advice})
		plan, err := f.job.Plan(t.Context())
		f.check(err)
		equal(t, "the plan's refusal", plan.Refusal(), error(refusal))
	}
	wantRunAndPlanRefused(guard.Percent, "--max-delete-percent 50")
	f.wantGraphs("e e e e", "e e")

	f.job.Settings.MinAge = when.MustAge("100y")
	wantRunAndPlanRefused(guard.MinAge, "--older-than 100y")
	f.job.Settings.MinAge = when.MustAge("1d")

	// A node that a newer neighbour keeps does not count towards the percentage.
	f.do("MATCH (a {at: OLD}), (b {at: NEW}) WITH a, b LIMIT 1 CREATE (a)-[:T]->(b)")
	equal(t, "deleted", f.purge().Nodes.Deleted, 1)
}

func TestTheBudgetHoldsWhenMoreFallsDue(t *testing.T) {
	f := newFixture(t, "max_delete_percent: 50, "+eventRule)
	f.do("UNWIND [OLD, NEW, NEW, NEW] AS at CREATE (:Event {name: 'e', at: at})")
	f.onceAt(purge.BeforeScan, func() { f.do("MATCH (e) SET e.at = OLD") })
	report := f.purge()
	equal(t, "deleted", report.Nodes.Deleted, 2)
	equal(t, "incomplete", report.Incomplete(), 2)
}

func TestRestoreProtectionSparesWhatARunWrote(t *testing.T) {
	f := newFixture(t, "max_delete_percent: 25, "+eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})")
	run := f.copy().Run
	protectFor := func(length time.Duration) {
		lease, err := runs.Acquire(t.Context(), f.job.Archive, time.Minute)
		f.check(err)
		lease.SaveSoon(func(c *runs.Control) {
			c.ProtectedUntil = map[format.RunID]time.Time{run: time.Now().Add(length)}
		})
		lease.Release()
	}
	protectFor(time.Hour)
	f.do("MATCH (a) SET a.v = 2")
	equal(t, "kept", f.purge().KeptReasons, map[runs.Reason]int64{runs.KeptProtected: 1})

	protectFor(-time.Hour)
	f.job.Settings.MaxDeletePercent = 100
	f.purge()
	f.wantGraphs("", "a'2")
}

func TestALoginThatMayNotSeeAllDeletesNothing(t *testing.T) {
	// Each key is a phrase that the refusal must include.
	cases := map[string]guard.ReadRights{
		"DENY READ {ssn}": func(context.Context) (neo4jdb.Rights, error) {
			denial := usererror.New("DENY READ {ssn} ON GRAPH * NODE Person TO $role", "")
			return neo4jdb.Rights{Enterprise: true, Denials: []*usererror.Error{denial}}, nil
		},
		"cannot be read": func(context.Context) (neo4jdb.Rights, error) {
			return neo4jdb.Rights{}, errors.New("forbidden")
		},
	}
	for phrase, readRights := range cases {
		t.Run(phrase, func(t *testing.T) {
			f := newFixture(t, "batch_size: 5, "+eventRule)
			f.fillChain(30)
			f.job.Delete = true
			f.job.readRights = readRights
			refused := f.wantRefusal(guard.Privileges, phrase)
			stored, err := runs.FindRun(t.Context(), f.job.Archive, refused.Run)
			f.check(err)
			equal(t, "the stored error", stored.Error, refused.Error)
			equal(t, "written nodes", stored.Nodes.Written, 20)
			equal(t, "caveats", stored.Caveats(), []string{"Nothing was deleted."})

			// A run that resumes is refused too.
			f.job.readRights = nil
			stopped := f.interruptPurge()
			f.job.readRights = readRights
			f.wantRefusal(guard.Privileges, phrase)
			equal(t, "live events", f.liveEvents(), 30-stopped.Nodes.Deleted)
		})
	}
}

func TestARedArchiveStopsARun(t *testing.T) {
	const unassignableIndex = `{"settings": {"index.routing.allocation.require._name": "nowhere"},
		"aliases": {"%s-nodes": {}}, "mappings": {"_meta": {"coldgraph_format": 1, "prefix": "%[1]s"}}}`
	f := newFixture(t, eventRule)
	f.do("CREATE (:Event {name: 'a', at: OLD})")
	f.copy()
	prefix := f.server.Prefix
	f.server.Do("PUT", prefix+"-node-lost?wait_for_active_shards=0", fmt.Sprintf(unassignableIndex, prefix))
	// Until the server has tried to place the shard, it calls the index yellow.
	f.server.Do("POST", "_cluster/reroute", "")
	f.job.Delete = true
	if _, err := f.job.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "is red") {
		t.Errorf("a red index gave %v", err)
	}
	f.wantSource("a")
}

func TestOneTypeIsWeighedAlone(t *testing.T) {
	f := newFixture(t, "max_delete_percent: 25, rules: [{type: OWNS, time: at}, {type: PAID, time: at}]")
	f.do(`CREATE (a:Account), (b:Account)
		FOREACH (i IN range(1, 120) | CREATE (a)-[:OWNS {at: CASE WHEN i <= 110 THEN OLD ELSE NEW END}]->(b))
		FOREACH (i IN range(1, 700) | CREATE (a)-[:PAID {at: NEW}]->(b))`)
	f.job.Delete = true
	refused := f.wantRefusal(guard.Percent, "110 of the 120 OWNS relationships", "--max-delete-percent 92")
	plan, err := f.job.Plan(t.Context())
	f.check(err)
	equal(t, "the plan's refusal", plan.Refusal().Error(), refused.Error)

	f.job.Settings.MaxDeletePercent = 92
	equal(t, "deleted", f.purge().Relationships.Deleted, 110)
}
