package e2e

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAnOlderBackupGetsTheErasuresAndHoldsOfTheNewest(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, lenderSettings)
	s.useRepository()
	source := s.useSource(testbed.Neo4j(t))
	const redactBob = "MATCH (b:Borrower {email: 'bob@example.com'}) REMOVE b.name"
	want := lenderAfter(source, deleteAnn, redactBob)
	source.Run(lenderGraph)
	purge := s.purge()
	source.Run(deleteAnn)
	source.Run(redactBob)

	// What had expired before the erasure is in the older backup, and is hers all the same.
	s.expire("--before", "2021")
	erasure := s.erase(exitOK, "--subject", ann, "--along", toRepayment)
	s.erase(exitOK, "--subject", bob, "--redact", "name")
	s.hold("case-1", "--subject", "Loan:number=3")
	if left := time.Until(erasure.BackupsGoneBy); left < 13*24*time.Hour || left > 14*24*time.Hour {
		t.Errorf("the last backup with her data should go in 14 days: %+v", erasure)
	}
	s.run(exitOK, "backup", "list").says(string(backup.AfterExpiry), string(backup.AfterErasure), string(backup.AfterHold))

	for _, name := range []string{purge.Backups.AfterRun, purge.Backups.BeforePurge} {
		s.archive.DeleteIndices()
		s.restoreBackup(exitOK, name)
		s.verify(exitOK)
		s.requireExport(want, "--all")
		s.requireNoTrace(annsAddress)
		if files := s.archive.FilesWith(annsAddress); len(files) > 0 {
			t.Errorf("after the restore of %s, her address is in %v", name, files)
		}
		s.run(exitOK, "status", "--removal", erasure.ID.String()).says("Removed 10 nodes", "request 17")
		s.run(exitRefused, eraseCommand("--subject", "Loan:number=3")...).says("case-1")
	}
	s.restore(exitOK, 24, 43, "--all")
	if diff := oracle.Diff(want, oracle.ReadSource(source)); diff != "" {
		t.Errorf("the restored source differs:\n%s", diff)
	}
}

func TestWhatExpiredIsPurgedThoughEachPurgeNeedsABackup(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	s.useRepository()
	s.run(exitOK, "archive")
	requireExtent(t, s.expire("--before", "2021"), 12, 22)

	// The first purge copies it again, after its backup. The expiry leaves that copy to the second.
	first := s.start("archive", "--delete", "--yes", "--json")
	first.wait()
	if report := decode[runs.Report](first); report.Nodes.Kept == 0 {
		t.Fatalf("what the backup lacks must stay: %+v", report)
	}
	requireExtent(t, s.expire("--before", "2021"), 0, 0)
	s.purge()
	requireCount(t, source, "(n:Repayment)", 0)
	requireCount(t, source, "()-[n:VISITED]->()", 0)
	requireExtent(t, s.expire("--before", "2021"), 12, 22)
	s.verify(exitOK)
}
