package job

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/verify"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

func (f *backupFixture) setRecord(id, value string) {
	f.t.Helper()
	f.check(archival.Update(f.t.Context(), f.job.Archive, id, "note", func(stored *string) bool {
		*stored = value
		return true
	}))
}

func (f *backupFixture) recordIn(state archival.State, id string) (value string) {
	f.t.Helper()
	_, err := state.Load(f.t.Context(), id, &value)
	f.check(err)
	return value
}

func TestAnOlderBackupIsClosedUntilTheNewestIsReapplied(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.check(f.job.Archive.Prepare(t.Context()))
	for _, id := range []string{"hold", "ui-token", "snapshot-owner", "snapshot:ended"} {
		f.setRecord(id, "old")
	}
	older := f.copy().Backups.AfterRun
	f.setRecord("hold", "new")
	f.check(f.withLease(func(ctx context.Context, session *runs.Session) error {
		_, err := f.job.keeper().Take(ctx, session, backup.AfterHold)
		return err
	}))
	indices := f.server.Indices()

	// A page that is running makes itself a new state index.
	f.loseArchive()
	f.check(f.job.Archive.Prepare(t.Context()))
	f.setRecord("ui-token", "of the running page")
	restore := f.restoreOf(older)
	interrupted := errors.New("interrupted")
	restore.Reapply = func(context.Context, *runs.Session, archival.State) error { return interrupted }
	if _, err := restore.Run(t.Context()); !errors.Is(err, interrupted) {
		t.Fatalf("the restore ended with %v", err)
	}

	_, runErr := f.job.Run(t.Context())
	_, readErr := rangeread.Read(t.Context(), f.job.Archive, rangeread.Query{All: true}, nil, rangeread.Options{})
	leaseErr := f.withLease(func(context.Context, *runs.Session) error { return nil })
	for _, err := range []error{runErr, readErr, leaseErr} {
		if !errors.Is(err, runs.ErrRecovering) {
			t.Errorf("a half restored archive gave %v", err)
		}
	}

	calls := 0
	restore.Name = ""
	restore.Reapply = func(ctx context.Context, session *runs.Session, newest archival.State) error {
		calls++
		equal(t, "the restored record", f.recordIn(session.Archive, "hold"), "old")
		notes, err := archival.All[string](ctx, newest, "note")
		f.check(err)
		slices.Sort(notes)
		equal(t, "the newest backup's records", notes, []string{"new", "old", "old", "old"})
		f.setRecord("hold", f.recordIn(newest, "hold"))
		_, err = runs.FiledRuns(ctx, session.Archive)
		return err
	}
	result := f.finishRestore(restore)
	if calls != 1 || result.Backup != older || result.Gap != nil {
		t.Errorf("%d calls, and %+v", calls, result)
	}
	equal(t, "the indices", f.server.Indices(), indices)
	for id, want := range map[string]string{
		"hold": "new", "ui-token": "of the running page", "snapshot-owner": "old", "snapshot:ended": "",
	} {
		equal(t, "the record "+id, f.recordIn(f.job.Archive, id), want)
	}
	f.wantGraph("the archive", f.archived(), "a b c h a-ON->h b-ON->h c-ON->h")
}

func TestTheGapAfterABackupIsSettled(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents, "MATCH (c {name: 'c'}) CREATE (c)-[:ON]->(:Event {name: 'newer', at: NEW})")
	reused := f.nodeID("a")
	purged := f.purge()
	f.purge()
	f.reuseNodeID(reused, "n:Event, n.name = 'stranger', n.uuid = 'stranger', n.at = NEW")
	f.do("MATCH (m:_Coldgraph) SET m.term = 50")
	f.repository.Register(`"readonly": true`)

	gap := f.comeBackFrom(purged.Backups.BeforePurge).Gap
	equal(t, "what counts as purged", gap.Deleted(), purged.Deleted())
	want := runs.Gap{Backup: purged.Backups.BeforePurge, Through: purged.Run.String() + "-1"}
	equal(t, "the gap", *gap.Restore.Gap, want)
	if term := f.Int("MATCH (m:_Coldgraph) RETURN m.term"); term <= 50 || f.control().Term != term {
		t.Errorf("the marker has the term %d, and the lease %d", term, f.control().Term)
	}

	f.repository.Register("")
	next := f.purge()
	if next.Nodes.Written+next.DeletedByApplication.Total() > 0 || next.Backups.Error != "" {
		t.Errorf("the next run: %+v", next)
	}
	f.wantGraph("the archive", f.archived(), "a b c h newer a-ON->h b-ON->h c-ON->h c-ON->newer")
}

func TestNodesThatWereHiddenInTheGapGoBack(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	hidden := f.leaveHidden()
	gap := f.comeBackFrom(hidden.Backups.BeforePurge).Gap
	equal(t, "what counts as purged", gap.Deleted(), runs.EntityCounts{Relationships: 3})
	equal(t, "hidden nodes", f.hiddenNodes(), 0)
	f.wantSource("a b c h")
	f.wantGraph("the year", f.archivedIn("2021"), "a b c h a-ON->h b-ON->h c-ON->h")
	f.purge()
	f.wantGraphs("h", "a b c h a-ON->h b-ON->h c-ON->h")
}

func TestABackupOfAnEarlierRunSaysWhatItLacks(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	older := f.purge().Backups.AfterRun
	f.do("CREATE (:Event {name: 'd', at: OLD})")
	later := f.purge()
	f.loseArchive()
	result, err := f.restoreOf(older).Run(t.Context())
	f.check(err)
	equal(t, "the finding", result.Verification.Findings[0].Problem, verify.AfterBackup)
	equal(t, "what it lacks", result.Verification.Findings[0].Count, 1)
	gap := result.Gap
	equal(t, "the run that the backup does not know", gap.Restore.Gap.UnknownRun, later.Run)
	f.wantPhrases(strings.Join(gap.Caveats(), " "), []string{"lacks whatever was first copied since"})
}

func TestABackupIsRestoredOnlyIntoAnEmptyArchive(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.purge()
	refusedFor := func(index string) {
		t.Helper()
		before := f.server.Indices()
		_, err := f.restoreOf("").Run(t.Context())
		refusal, refused := errors.AsType[*archival.Refusal](err)
		if !refused || refusal.Guard != guard.Backup || !strings.Contains(refusal.Cause, index) {
			t.Fatalf("want a refusal for %s, got %v", index, err)
		}
		equal(t, "the indices", f.server.Indices(), before)
	}
	names := f.job.Archive.Names()
	refusedFor(names.Context())
	// What is left names runs, and may have holds, that no backup has.
	for _, index := range f.server.Indices() {
		if index != names.State() {
			f.server.Do(http.MethodDelete, index, "")
		}
	}
	refusedFor(names.State())
	f.loseArchive()
	f.server.Do(http.MethodPut, names.Context(), "")
	refusedFor(names.Context())
}

func TestARestoreGoesOnAfterAnIndexFailedToComeBack(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.purge()
	f.loseArchive()
	contextIndex := f.job.Archive.Names().Context()
	// The second restore, which follows that of the state, puts the indices where no node may take them.
	var restores atomic.Int64
	f.intercept(func(request *http.Request) (int, string) {
		if !strings.HasSuffix(request.URL.Path, "/_restore") || restores.Add(1) != 2 {
			return 0, ""
		}
		return http.StatusOK, string(f.server.Do(http.MethodPost, request.URL.Path, `{"indices": "*,-*-state",
			"include_aliases": false, "index_settings": {"index.routing.allocation.require.rack": "none"}}`))
	})
	_, err := f.restoreOf("").Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), contextIndex+" did not come back") {
		t.Fatalf("the restore ended with %v", err)
	}

	// This time a running agent creates the receipts anew, just before they would come back.
	restores.Store(0)
	agent := testarchive.Open(t, f.server.URL, f.server.Prefix)
	f.intercept(func(request *http.Request) (int, string) {
		if strings.HasSuffix(request.URL.Path, "/_restore") && restores.Add(1) == 2 {
			if err := agent.Prepare(request.Context()); err != nil {
				t.Error(err)
			}
		}
		return 0, ""
	})
	f.finishRestore(f.restoreOf(""))
	f.wantGraph("the archive", f.archived(), "a b c h a-ON->h b-ON->h c-ON->h")
}
