package job

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
)

func TestARunThatIsOutOfTimeResumes(t *testing.T) {
	f := newFixture(t, "batch_size: 5, max_duration: 1s, max_rate: 40, "+eventRule)
	nodes, relationships := f.fillChain(30)
	// An age gives another cutoff at each try, unless the run resumes with its own.
	age := time.Since(time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC))
	f.job.Settings.Before = ""
	f.job.Settings.OlderThan = when.MustAge(fmt.Sprint(int(age.Hours()), "h"))
	f.job.Delete = true
	first, err := f.job.Run(t.Context())
	if !errors.Is(err, archival.ErrOutOfTime) || first.State != runs.Stopped {
		t.Fatalf("the first try gave %v", err)
	}
	last := first
	for tries := 0; errors.Is(err, archival.ErrOutOfTime) && tries < 500; tries++ {
		last, err = f.job.Run(t.Context())
	}
	f.check(err)
	f.checkBalance(last)
	equal(t, "the run", last.Run, first.Run)
	equal(t, "the cutoff", last.Cutoff, first.Cutoff)
	equal(t, "nodes", last.Nodes, nodes)
	equal(t, "relationships", last.Relationships, relationships)
}

func TestAnInterruptFinishesTheBatch(t *testing.T) {
	f := newFixture(t, "batch_size: 5, "+eventRule)
	f.fillChain(30)
	ctx, interrupt := context.WithCancel(t.Context())
	f.onceAt(purge.BeforeDelete, interrupt)
	f.job.Delete = true
	stopped, err := f.job.Run(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted run gave %v", err)
	}
	deleted := stopped.Nodes.Deleted
	if deleted == 0 || deleted > 5 || f.liveEvents() != 30-deleted {
		t.Fatalf("the interrupted run counted %+v, and left %d events", stopped.Nodes, f.liveEvents())
	}

	f.job.Settings.Before = "2022" // This makes it another request.
	next := f.purge()
	if next.Run == stopped.Run {
		t.Error("a run with another cutoff was resumed")
	}
	reports, err := runs.Runs(t.Context(), f.job.Archive, 10)
	f.check(err)
	equal(t, "runs in the history", len(reports), 2)
	equal(t, "the state of the interrupted run", reports[1].State, runs.Abandoned)
	equal(t, "the nodes of the interrupted run", reports[1].Nodes, stopped.Nodes)
}

func TestDocumentsGoMissingWhileARunIsStopped(t *testing.T) {
	f := newFixture(t, "batch_size: 2, max_duration: 1s, max_rate: 2, "+eventRule)
	nodes, _ := f.fillChain(30)
	for written := int64(0); written == 0; {
		report, err := f.job.Run(t.Context())
		if !errors.Is(err, archival.ErrOutOfTime) {
			t.Fatal(err)
		}
		written = report.Nodes.Written
	}
	f.server.Do("DELETE", f.server.Prefix+"-node-event", "")
	f.configure(eventRule)
	f.connect(f.URL, f.server.URL)
	equal(t, "due", f.copy().Nodes.Due, nodes.Due)
	equal(t, "entities", len(f.archived()), int(3*nodes.Due+2))
}

func TestTheStricterLimitWinsOnResume(t *testing.T) {
	f := newFixture(t, "batch_size: 5, "+eventRule)
	f.fillChain(30)
	stopped := f.interruptPurge()
	f.job.Settings.MaxDeletePercent = 1
	refused := f.wantRefusal(guard.Percent, "the limit is 1%")
	equal(t, "the run", refused.Run, stopped.Run)
	equal(t, "nodes", refused.Nodes, stopped.Nodes)
	equal(t, "live events", f.liveEvents(), 30-stopped.Nodes.Deleted)
}

func TestALooserLimitOnResumeFreesNoMoreRelationships(t *testing.T) {
	f := newFixture(t, `batch_size: 1, max_delete_percent: 50,
		rules: [{label: Event, time: at}, {type: PAID, time: at}]`)
	f.do("UNWIND [OLD, OLD, OLD, NEW, NEW, NEW] AS at CREATE (:Event {name: 'e', at: at})")
	f.do(`CREATE (a:Account {name: 'a'}), (b:Account {name: 'b'})
		FOREACH (at IN [OLD, NEW, NEW, NEW] | CREATE (a)-[:PAID {at: at}]->(b))`)
	stopped := f.interruptPurge()
	equal(t, "the stage", f.control().Archiving.Stage, runs.StagePurgeNodes)

	f.do("MATCH ()-[r:PAID]->() SET r.at = OLD")
	f.job.Settings.MaxDeletePercent = 100
	report := f.purge()
	equal(t, "the run", report.Run, stopped.Run)
	equal(t, "deleted", report.Relationships.Deleted, 2)
	equal(t, "over the budget", report.KeptReasons[runs.KeptOverBudget], 2)
}
