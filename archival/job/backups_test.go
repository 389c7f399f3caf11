package job

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// threeEvents are a, b and c, each on the timeless node h.
const threeEvents = `CREATE (h:Hub {name: 'h', uuid: 'h'}) WITH h UNWIND ['a', 'b', 'c'] AS name
	CREATE (:Event {name: name, uuid: name, at: OLD})-[:ON]->(h)`

func TestWhatChangedSinceTheBackupWaits(t *testing.T) {
	f := newBackupFixture(t, eventRule+", batch_size: 1")
	f.do(threeEvents)
	// The hub gets a new version with a, which must not keep c.
	f.onceAt(purge.BeforeScan, func() {
		f.do("MATCH (n) WHERE n.name IN ['a', 'h'] SET n.v = 2", "MATCH ({name: 'b'})-[r]->() SET r.v = 2")
	})
	first := f.purge()
	f.wantSource("a'2 b h'2 a'2-ON->h'2 b-ON'2->h'2")
	equal(t, "kept for lack of a backup", first.KeptReasons[runs.KeptNotBackedUp], 2)
	equal(t, "what needs a look", first.Incomplete(), 0)
	f.wantBackups(backup.BeforePurge, backup.AfterPurge)

	// That run's last backup has them, so the next needs none before its purge.
	second := f.purge()
	f.wantSource("h'2")
	equal(t, "the backup before the second purge", second.Backups.BeforePurge, first.Backups.AfterRun)
	f.purge()
	f.wantBackups(backup.BeforePurge, backup.AfterPurge, backup.AfterPurge)
}

func TestAnEndingIsBackedUp(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.copy()
	f.do("MATCH ({name: 'a'})-[r]->() DELETE r")
	f.comeBackFrom(f.purge().Backups.BeforePurge)
	f.wantGraphs("h", "a b c h b-ON->h c-ON->h")
}

func TestNothingIsDeletedWithoutAFinishedBackup(t *testing.T) {
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.job.Delete = true
	refused := func(phrase string) {
		t.Helper()
		report := f.wantRefusal(guard.Backup, phrase)
		if f.liveEvents() != 3 || !report.Copied || report.Backups.Error == "" {
			t.Fatalf("%d events are left after %+v", f.liveEvents(), report)
		}
	}

	f.job.Backup.Repository = "missing"
	refused("no snapshot repository named missing")
	f.job.Backup.Repository = f.repository.Name
	f.repository.Register(`"readonly": true`)
	refused("read-only")
	f.repository.Register("")

	for phrase, snapshot := range map[string]string{
		"PARTIAL: no space": `"state": "PARTIAL", "shards": {"total": 7, "successful": 6},
			"failures": [{"reason": "no space"}]`,
		"FAILED":          `"state": "FAILED"`,
		"lacks the index": `"state": "SUCCESS", "shards": {"total": 1, "successful": 1}, "indices": ["other"]`,
	} {
		f.intercept(func(request *http.Request) (int, string) {
			name := strings.TrimSuffix(request.URL.Path[strings.LastIndex(request.URL.Path, "/")+1:], "*")
			switch {
			case beginsBackup(request):
				return http.StatusOK, `{"accepted": true}`
			case strings.HasSuffix(name, "-purge") || strings.HasSuffix(name, "-run"):
				return http.StatusOK, fmt.Sprintf(`{"snapshots": [{"snapshot": %q, %s}]}`, name, snapshot)
			}
			return 0, ""
		})
		refused(phrase)
	}
}

func TestAResumedPurgeRestsOnANewBackup(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule+", batch_size: 1")
	f.do(threeEvents)
	stopped := f.interruptPurge()
	f.repository.Delete(stopped.Backups.BeforePurge)
	resumed := f.purge()
	equal(t, "the run", resumed.Run, stopped.Run)
	f.wantBackups(backup.BeforePurge, backup.AfterPurge)
	f.wantSource("h")

	f.do("MATCH (h:Hub) UNWIND ['d', 'e', 'f'] AS n CREATE (:Event {name: n, uuid: n, at: OLD})-[:ON]->(h)")
	f.interruptPurge()
	left := f.liveEvents()
	f.repository.Register(`"readonly": true`)
	f.wantRefusal(guard.Backup, "read-only")
	equal(t, "events after the refusal", f.liveEvents(), left)
}

func TestWhatThePurgeWritesIsInNoBackup(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const lateWrite = "MATCH (n {name: 'a'}) SET n.v = 2"
	for name, scenario := range map[string]struct {
		moment purge.Moment
		act    func(*backupFixture)
		source string
	}{
		"a repair": {
			moment: purge.BeforeScan,
			act:    func(f *backupFixture) { f.tamper("node-event", `"name":"a"`, deleteDocument) },
			source: "a h a-ON->h",
		},
		"a new neighbour": {
			moment: purge.BeforeLock,
			act:    func(f *backupFixture) { f.do("MATCH (a {name: 'a'}) CREATE (a)-[:ON]->(:Hub {name: 'i'})") },
			source: "a h i a-ON->h a-ON->i",
		},
		"a repaired neighbour": {
			moment: purge.BeforeScan,
			act: func(f *backupFixture) {
				f.tamper("context", `"name":"h"`, func(s string) string { return strings.Replace(s, `"h"`, `"x"`, 1) })
			},
			source: "a b c h a-ON->h b-ON->h c-ON->h",
		},
		"a put-back": {
			moment: purge.AfterHiding,
			act:    func(f *backupFixture) { f.do(lateWrite) },
			source: "a'2 h a'2-ON->h",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newBackupFixture(t, eventRule)
			f.do(threeEvents)
			f.onceAt(scenario.moment, func() { scenario.act(f) })
			if report := f.purge(); report.KeptReasons[runs.KeptNotBackedUp] == 0 {
				t.Errorf("nothing waits for a backup: %+v", report.KeptReasons)
			}
			f.wantSource(scenario.source)
			f.purge()
			equal(t, "events after the next run", f.liveEvents(), 0)
		})
	}
}

func TestAHiddenNodeWhoseKeyIsTakenGetsABackupAtOnce(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.onceAt(purge.AfterHiding, func() {
		f.do("MATCH (n {name: 'a'}) SET n.v = 2", "CREATE (:Event {name: 'twin', uuid: 'a', at: NEW})")
	})
	report := f.purge()
	equal(t, "nodes whose key was taken", report.NotPutBack[runs.KeyTaken], 1)
	f.wantBackups(backup.BeforePurge, backup.BeforePurge, backup.AfterPurge)
	f.comeBackFrom(report.Backups.BeforePurge)
	f.wantGraphs("h twin", "a'2 b c h a'2-ON->h b-ON->h c-ON->h")
}

func TestADenseNodeStaysWholeUntilAllOfItIsBackedUp(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const degree = purge.MaxBatchRelationships + 500
	f := newBackupFixture(t, eventRule)
	f.do(fmt.Sprintf(`CREATE (e:Event {name: 'e', at: OLD}), (h:Hub {name: 'h'}) WITH e, h
		UNWIND range(1, %d) AS i CREATE (e)-[:ON {v: i}]->(h)`, degree))
	f.onceAt(purge.BeforeScan, func() { f.do("MATCH (e:Event), (h:Hub) CREATE (e)-[:ON {v: 0}]->(h)") })
	report := f.purge()
	equal(t, "kept for lack of a backup", report.KeptReasons[runs.KeptNotBackedUp], 1)
	equal(t, "relationships that were taken", report.Relationships.Deleted+report.Relationships.PutBack, 0)
	equal(t, "relationships deleted by the next run", f.purge().Relationships.Deleted, degree+1)
}

func TestABackupWaitsForAnotherSnapshot(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	var tries atomic.Int64
	f.intercept(func(request *http.Request) (int, string) {
		if beginsBackup(request) && tries.Add(1) <= 3 {
			return http.StatusServiceUnavailable, `{"error": {"type": "concurrent_snapshot_execution_exception"}}`
		}
		if beginsBackup(request) && tries.Load() == 4 { // The server begins it, and its answer is lost.
			indices, _ := f.job.Archive.OwnIndices(request.Context())
			f.server.Do(http.MethodPut, request.URL.Path, fmt.Sprintf(`{"indices": %q}`, strings.Join(indices, ",")))
			return http.StatusBadGateway, ""
		}
		return 0, ""
	})
	f.purge()
	f.wantSource("h")
	f.wantBackups(backup.BeforePurge, backup.AfterPurge)
}

func TestASlowBackupEndsWithTheRun(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.repository.Register(`"max_snapshot_bytes_per_sec": "1kb"`)
	f.job.Delete = true
	f.job.Settings.MaxDuration = when.MustAge("4s")
	if _, err := f.job.Run(t.Context()); !errors.Is(err, archival.ErrOutOfTime) {
		t.Fatalf("the run ended with %v", err)
	}
	f.job.Settings.MaxDuration = when.Age{}
	f.eventually("the backup is gone", func() bool { return len(f.repository.Snapshots()) == 0 })

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.intercept(func(request *http.Request) (int, string) {
		if strings.HasSuffix(request.URL.Path, "-purge*") {
			interrupt()
		}
		return 0, ""
	})
	if _, err := f.job.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended with %v", err)
	}
	f.eventually("the backup is gone", func() bool { return len(f.repository.Snapshots()) == 0 })
	equal(t, "events", f.liveEvents(), 3)

	f.repository.Register("")
	f.purge()
	f.wantSource("h")
}

func TestPruning(t *testing.T) {
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	neighbour := f.job
	neighbour.Archive = testarchive.Open(t, f.server.URL, f.server.Prefix+"-eu")
	_, err := neighbour.Run(t.Context())
	f.check(err)
	foreign := f.server.Prefix + "-backup-by-hand"
	f.server.Do(http.MethodPut, "_snapshot/"+f.repository.Name+"/"+foreign+"?wait_for_completion=true",
		`{"indices": "`+f.server.Prefix+`-*"}`)
	others := f.repository.Snapshots()

	f.purge()
	backups, err := f.job.keeper().List(t.Context())
	f.check(err)
	if slices.ContainsFunc(backups[0].Indices, func(index string) bool { return strings.Contains(index, "-eu-") }) {
		t.Errorf("the backup has another archive's indices: %v", backups[0].Indices)
	}
	for instant, want := range map[time.Time]time.Time{
		backups[1].Started: {},
		backups[0].Started: backups[1].Started.AddDate(0, 0, 14),
		time.Now():         backups[0].Started.AddDate(0, 0, 14),
	} {
		goneBy, err := f.job.keeper().GoneBy(t.Context(), instant)
		f.check(err)
		equal(t, "the date by which the backups are gone", goneBy, want)
	}

	// The run changes nothing. The newest backup is too old as well, so it is replaced.
	f.job.Backup.KeepFor = when.MustAge("1s")
	f.eventually("the backups are old", func() bool { return time.Since(backups[0].Started) > time.Second })
	newest := f.purge().Backups.AfterRun
	equal(t, "the repository", f.repository.Snapshots(), slices.Sorted(slices.Values(append(others, newest))))
}

func TestNoBackupIsPrunedWhileDocumentsAreLost(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	whole := f.purge().Backups.AfterRun
	f.tamper("node-event", `"name":"a"`, deleteDocument)
	f.job.Backup.KeepFor = when.MustAge("1s")
	time.Sleep(time.Second)
	report := f.copy()
	f.wantPhrases(report.Backups.Error, []string{"has lost documents", "coldgraph verify"})
	equal(t, "what needs a look", report.Incomplete(), 1)
	f.comeBackFrom(whole)
	f.wantGraphs("h", "a b c h a-ON->h b-ON->h c-ON->h")
}

func TestANewArchiveLeavesTheBackupsOfALostOneAlone(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.copy()
	before := f.repository.Snapshots()
	f.loseArchive()
	f.job.Delete = true
	f.job.Backup.KeepFor = when.MustAge("1s")
	for range 2 {
		f.wantRefusal(guard.Backup, "an earlier archive", "coldgraph backup restore")
	}
	equal(t, "the repository", f.repository.Snapshots(), before)
}

func TestTheNextRunMakesUpForABackupThatFailed(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.copy()
	f.repository.Register(`"readonly": true`)
	err := f.withLease(func(ctx context.Context, session *runs.Session) error {
		_, err := f.job.keeper().Take(ctx, session, backup.AfterErasure)
		return err
	})
	f.wantPhrases(fmt.Sprint(err), []string{"read-only"})
	f.repository.Register("")
	f.copy()
	f.copy()
	f.wantBackups(backup.AfterRun, backup.AfterRun)
}

// Elasticsearch 6.8 takes one snapshot at a time, and later servers take both.
func TestABackupBesideARealSnapshot(t *testing.T) {
	testbed.SkipUnlessLong(t)
	f := newBackupFixture(t, eventRule)
	f.do(threeEvents)
	f.copy()
	other := f.server.Repository()
	other.Register(`"max_snapshot_bytes_per_sec": "8kb"`)
	f.server.Do(http.MethodPut, "_snapshot/"+other.Name+"/slow", `{"indices": "`+f.server.Prefix+`-*"}`)
	f.purge()
	f.wantSource("h")
	f.wantBackups(backup.AfterRun, backup.AfterPurge)
	f.eventually("the other snapshot has finished", func() bool {
		return strings.Contains(string(f.server.Do(http.MethodGet, "_snapshot/"+other.Name+"/slow", "")), "SUCCESS")
	})
}
