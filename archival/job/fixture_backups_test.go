package job

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// A backupFixture is a fixture whose job has a repository.
type backupFixture struct {
	*fixture
	repository *testbed.Repository
}

func newBackupFixture(t *testing.T, settings string) *backupFixture {
	t.Helper()
	f := &backupFixture{fixture: newFixture(t, settings)}
	f.repository = f.server.Repository()
	f.job.Backup = config.Default().Backup
	f.job.Backup.Repository = f.repository.Name
	return f
}

// wantBackups takes the cause of each of the archive's backups, oldest first.
func (f *backupFixture) wantBackups(want ...backup.Cause) {
	f.t.Helper()
	backups, err := f.job.keeper().List(f.t.Context())
	f.check(err)
	causes := make([]backup.Cause, len(backups))
	for i, listed := range backups {
		causes[len(causes)-1-i] = listed.Cause
	}
	equal(f.t, "the backups", causes, want)
}

// intercept puts a gateway before the archive, which may answer in its place.
func (f *backupFixture) intercept(interceptor testbed.Interceptor) {
	f.job.Archive = testarchive.Open(f.t, f.server.BehindGateway(interceptor).URL, f.server.Prefix)
}

func beginsBackup(request *http.Request) bool {
	return request.Method == http.MethodPut && strings.HasPrefix(request.URL.Path, "/_snapshot/")
}

// loseArchive deletes every index, and forgets what the adapter knows of them.
func (f *backupFixture) loseArchive() {
	f.server.DeleteIndices()
	f.job.Archive = testarchive.Open(f.t, f.server.URL, f.server.Prefix)
}

func (f *backupFixture) restoreOf(name string) backup.Restore {
	return backup.Restore{
		Keeper:  f.job.keeper(),
		Name:    name,
		Lease:   time.Minute,
		Reapply: func(context.Context, *runs.Session, archival.State) error { return nil }, // Nothing is erased here.
		Settle:  f.job.SettleAfterBackup,
	}
}

// comeBackFrom loses the archive, and requires that it comes back whole and settled.
func (f *backupFixture) comeBackFrom(name string) *backup.Result {
	f.t.Helper()
	f.loseArchive()
	return f.finishRestore(f.restoreOf(name))
}

func (f *backupFixture) finishRestore(restore backup.Restore) *backup.Result {
	f.t.Helper()
	result, err := restore.Run(f.t.Context())
	f.check(err)
	if !result.Verification.Sound || result.Unsettled != "" {
		f.t.Fatalf("unsettled: %q; findings: %+v", result.Unsettled, result.Verification.Findings)
	}
	return result
}

// withLease calls work as a command would that changes the archive.
func (f *backupFixture) withLease(work func(context.Context, *runs.Session) error) error {
	session, err := runs.Open(f.t.Context(), f.job.Archive, time.Minute, nil)
	if err != nil {
		return err
	}
	defer session.Release()
	return work(f.t.Context(), session)
}
