package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// useRepository gives the site a repository of its own.
func (s *site) useRepository() *testbed.Repository {
	repository := s.archive.Repository()
	s.setEnv("COLDGRAPH_BACKUP_REPOSITORY", repository.Name)
	return repository
}

func (s *site) restoreBackup(code int, name ...string) backup.Result {
	s.t.Helper()
	return decode[backup.Result](s.run(code, append([]string{"backup", "restore", "--yes", "--json"}, name...)...))
}

func TestTheArchiveComesBackFromItsBackups(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	original := source.Fingerprint()
	s.run(exitOK, "plan").says("1 copy, on one Elasticsearch node, and no backup")
	repository := s.useRepository()
	s.run(exitOK, "plan").says("backup passes", "a backup in the repository")
	purged := s.purge()
	s.run(exitOK, "backup", "list").says(purged.Backups.BeforePurge, purged.Backups.AfterRun).logOutput()
	s.run(exitOK, "status", "--run", purged.Run.String()).says(purged.Backups.AfterRun)
	s.run(exitRefused, "backup", "restore", "--yes").says("only into an empty archive")

	// The last backup is the one from between copy and purge, and the source is away at first.
	repository.Delete(purged.Backups.AfterRun)
	s.archive.DeleteIndices()
	s.run(exitRefused, "archive").says("coldgraph backup restore")
	s.withEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t)).
		run(exitIncomplete, "backup", "restore", "--yes").says("not settled with the source").logOutput()
	s.requireArchived(30, 30)
	s.run(exitRefused, "archive").says("`coldgraph backup restore` again")
	s.run(exitOK, "backup", "restore", "--yes").says("counted as purged: 30 nodes and 30 relationships").logOutput()
	s.restore(exitOK, 30, 30, "--run", s.lastRun().Run.String(), "--hold", "0")
	requireGraph(t, source, original)

	purged = s.purge()
	if !strings.HasSuffix(purged.Backups.BeforePurge, string(backup.AfterRestore)) {
		t.Errorf("the restore has left no backup on which the purge could rest: %+v", purged.Backups)
	}
	s.archive.DeleteIndices()
	if result := s.restoreBackup(exitOK); result.Backup != purged.Backups.AfterRun || result.Gap != nil {
		t.Errorf("%+v", result)
	}
	s.restore(exitOK, 30, 30, "--all")
	requireGraph(t, source, original)
	if trail := s.trail("--action", "restore"); trail != "restore begun, restore done, restore begun, restore done" {
		t.Errorf("the access log has come back as %s", trail)
	}
}

func TestBackupCommandsRefuseWrongCalls(t *testing.T) {
	s := newBareSite(t)
	for _, command := range [][]string{{"create"}, {"list"}, {"restore", "--yes"}} {
		s.run(exitUsage, append([]string{"backup"}, command...)...).says("backup.repository", "no repository is set")
	}
	s.withEnv("COLDGRAPH_BACKUP_REPOSITORY", "/mnt/backups").run(exitUsage, "backup", "list").says("not its folder")
	s.withEnv("COLDGRAPH_BACKUP_KEEP_FOR", "0d").run(exitUsage, "backup", "list").says("KEEP_FOR")
	missing := s.withEnv("COLDGRAPH_BACKUP_REPOSITORY", "missing")
	missing.run(exitFailed, "backup", "list").says("PUT _snapshot/missing")

	s.useRepository()
	s.run(exitOK, "backup", "list", "--json").says("[]")
	s.run(exitFailed, "backup", "create").says("nothing to back up")
	s.run(exitUsage, "backup", "restore").says("--yes")
	s.run(exitUsage, "backup", "restore", "", "--yes").says("leave it out")
	s.run(exitFailed, "backup", "restore", "--yes").says("no finished backup", "elasticsearch.prefix")
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("the commands have left %v", indices)
	}
}

func TestABackupComesBackWithItsAliases(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, "archive: {before: 2023, max_delete_percent: 100, rules: [{label: Aliased, time: at}]}")
	s.setEnv("COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES", "true")
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE (:Aliased {at: date('2020-01-01')})-[:ALIASED_TOO]->(:Hub)")
	original := source.Fingerprint()
	s.useRepository()
	purged := s.purge()
	taken := decode[backup.Backup](s.run(exitOK, "backup", "create", "--json"))
	aliases := func() (byIndex map[string]any) {
		must(t, json.Unmarshal(s.archive.Do(http.MethodGet, s.archive.Prefix+"-*/_alias", ""), &byIndex))
		delete(byIndex, s.archive.Prefix+"-audit") // The restore is the first thing that is logged.
		return byIndex
	}
	before := aliases()

	s.archive.DeleteIndices()
	s.run(exitUsage, "backup", "restore", "nightly", "--yes").says("no backup", "backup list")
	result := s.restoreBackup(exitOK, purged.Backups.BeforePurge)
	if result.Newest != taken.Name || result.Gap.Deleted() != purged.Deleted() {
		t.Errorf("%+v", result)
	}
	if after := aliases(); !cmp.Equal(after, before) || !strings.Contains(fmt.Sprint(after), "[aliased:") {
		t.Errorf("the aliases %v became %v", before, after)
	}
	s.restore(exitOK, 1, 1, "--all")
	requireGraph(t, source, original)
}

func TestAPurgeKilledDuringItsBackup(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	original := source.Fingerprint()
	repository := s.useRepository()
	repository.Register(`"max_snapshot_bytes_per_sec": "4kb"`)
	killed := s.start("archive", "--delete", "--yes")
	eventually(t, "the backup has begun", func() bool { return len(repository.Snapshots()) > 0 })
	killed.kill()
	requireGraph(t, source, original)

	abandoned := repository.Snapshots()[0]
	resumed := s.run(exitOK, "archive", "--delete", "--yes", "--json").says("waiting for an earlier backup", "resuming")
	if report := decode[runs.Report](resumed); report.Nodes.Deleted != 30 || report.Backups.BeforePurge == abandoned {
		t.Errorf("%+v", report)
	}
	s.archive.DeleteIndices()
	s.restoreBackup(exitOK, abandoned)
	s.restore(exitOK, 30, 30, "--all")
	requireGraph(t, source, original)
}

// Each process gets a few changes further than the last before it is killed, until one finishes.
func TestBackupRestoreKilledAgainAndAgain(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	original := source.Fingerprint()
	s.useRepository()
	name := s.purge().Backups.BeforePurge
	s.archive.DeleteIndices()

	var changesLeft atomic.Int64
	var victim atomic.Pointer[process]
	gateway := s.archive.BehindGateway(func(request *http.Request) (int, string) {
		isRead := request.Method == http.MethodGet || strings.Contains(request.URL.Path, "_search")
		if !isRead && changesLeft.Add(-1) == 0 {
			victim.Load().kill()
		}
		return 0, ""
	})
	throughGateway := s.withEnv("COLDGRAPH_ELASTICSEARCH_URL", gateway.URL)
	var stages []runs.RecoveryStage
	for changes := int64(2); ; changes++ {
		changesLeft.Store(changes)
		victim.Store(throughGateway.start("backup", "restore", name, "--yes"))
		if victim.Load().wait() != exitKilled {
			break
		}
		stage := s.recoveryStage()
		if stage == "" && len(stages) > 0 {
			break // It was killed as it released the lease.
		}
		if stage != "" {
			stages = append(stages, stage)
		}
		if stage == runs.RecoverIndices || stage == runs.RecoverReapply {
			s.run(exitFailed, "export", "--all", "--out", t.TempDir()).says("being restored from a backup")
			s.run(exitFailed, "archive").says("being restored from a backup")
		}
	}
	if code := victim.Load().wait(); code != exitOK && code != exitKilled {
		t.Fatal(victim.Load().printed())
	}
	t.Logf("killed in the stages %v", stages)
	if !slices.Contains(stages, runs.RecoverIndices) || !slices.Contains(stages, runs.RecoverSettle) {
		t.Error("the kills have missed a stage")
	}
	s.run(exitOK, "verify")
	s.restore(exitOK, 30, 30, "--all")
	requireGraph(t, source, original)
}

// recoveryStage is empty unless a restore from a backup is unfinished.
func (s *site) recoveryStage() runs.RecoveryStage {
	s.t.Helper()
	archive := testarchive.Open(s.t, s.archive.URL, s.archive.Prefix)
	control, err := runs.LoadControl(runs.AsRecoverer(s.t.Context()), archive)
	must(s.t, err)
	if control.Recovery == nil {
		return ""
	}
	return control.Recovery.Stage
}

func TestBackupsWithTheLeastRole(t *testing.T) {
	testbed.SkipUnlessLong(t)
	authority := testbed.NewAuthority(t)
	server := testbed.StartSecuredElasticsearch(t, authority)
	s := newSite(t, eventSettings)
	s.archive = server.Archive
	s.useRepository()
	s = s.withEnv(
		"COLDGRAPH_ELASTICSEARCH_URL", server.URL,
		"COLDGRAPH_ELASTICSEARCH_PREFIX", server.Prefix,
		"COLDGRAPH_ELASTICSEARCH_CA_FILE", authority.File,
		"COLDGRAPH_ELASTICSEARCH_USER", "ada",
		"COLDGRAPH_ELASTICSEARCH_PASSWORD", "a password",
		"COLDGRAPH_ARCHIVE_LEASE", "30s",
		"COLDGRAPH_BACKUP_KEEP_FOR", "1s")
	s.useDocker()
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	original := source.Fingerprint()
	grant := func(grants ...elastic.Grant) string {
		role := elastic.LeastRole(server.Prefix, grants...).String()
		server.Do(http.MethodPut, "_security/role/archivist", role)
		return role
	}
	grant()
	server.Do(http.MethodPut, "_security/user/ada", `{"password": "a password", "roles": ["archivist"]}`)
	s.run(exitFailed, "doctor").says("lacks", "create_snapshot on the cluster")
	s.run(exitRefused, "archive", "--delete", "--yes").says("without a backup", "coldgraph doctor")

	role := grant(elastic.ToBackUp)
	s.run(exitOK, "doctor").says(role, "has all that is needed", "cluster:admin/snapshot/restore")
	purged := s.purge()
	eventually(t, "the first backup is pruned", func() bool {
		s.run(exitOK, "backup", "create")
		return !strings.Contains(s.run(exitOK, "backup", "list").printed(), purged.Backups.BeforePurge)
	})

	expire := []string{"expire", "--yes", "--before", "2020-01-10", "--max-delete-percent", "100"}
	s.run(exitFailed, expire...).says("denied a request", "coldgraph doctor")
	s.run(exitOK, "archive") // The refusal has left nothing to finish.
	s.run(exitOK, "doctor").says(elastic.LeastRole(server.Prefix, elastic.ToBackUp, elastic.ToRemove).String())

	server.DeleteIndices()
	s.run(exitFailed, "backup", "restore", "--yes").says("denied a request")
	grant(elastic.ToBackUp, elastic.ToRestoreBackups)
	s.restoreBackup(exitOK)
	s.restore(exitOK, 30, 30, "--all")
	requireGraph(t, source, original)

	grant(elastic.ToBackUp, elastic.ToRemove)
	s.run(exitOK, expire...).says("Removed")
}
