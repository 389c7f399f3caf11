package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/runs"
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
	s.run(exitOK, "backup", "list").
		says(string(backup.AfterExpiry), string(backup.AfterErasure), string(backup.AfterHold))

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
	requireGraphIs(t, source, want)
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

// Each new order of an expired campaign is copied after its run's backup, and must be purged by the next run.
func TestWhatHangsOnAnExpiredHubIsPurged(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, "archive: {before: 2023, max_delete_percent: 100, cut_links: false, "+
		"rules: [{label: Campaign, time: at}, {label: Order, time: at}]}")
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", s.archive.WithoutRetentionLeases())
	s.useRepository()
	source := s.useSource(testbed.Neo4j(t))
	source.Run("CREATE (:Campaign {at: date('2010-01-01')})<-[:FROM]-(:Order {at: date('2030-01-01')})")
	s.run(exitOK, "archive")
	s.expire("--before", "2021")

	for night := range 4 {
		source.Run("MATCH (c:Campaign) CREATE (c)<-[:FROM]-(:Order {at: date('2022-01-01'), night: $night})",
			map[string]any{"night": night})
		s.start("archive", "--delete", "--yes").wait()
		requireCount(t, source, fmt.Sprintf("(n:Order {night: %d})", night-1), 0)
		s.expire("--before", "2021")
	}
	s.verify(exitOK)
}

func TestAnOlderBackupSaysWhatItLacks(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	s.useRepository()
	older := s.purge("--before", "2021").Backups.AfterRun
	whole := s.export(year(2020)...)
	later := s.purge("--before", "2022").Backups.AfterRun
	source.Run("MATCH (b:Branch) CREATE (b)<-[:AT]-(:Borrower {email: 'new@example.com'})")
	s.run(exitOK, "archive")
	s.hold("case-1", "--subject", "Borrower:email=new@example.com")

	whole2021 := s.export(year(2021)...)
	newest := decode[backup.Backup](s.run(exitOK, "backup", "create", "--json")).Name

	// The second time, the newest backup descends from the older one, and has no report of the lost run.
	for range 2 {
		s.archive.DeleteIndices()
		s.run(exitFailed, "backup", "restore", "--yes", older).says("the backup " + newest + " has them")
		s.run(exitRefused, "archive", "--delete", "--yes").says(newest)
		s.withEnv("COLDGRAPH_BACKUP_KEEP_FOR", "1s").start("archive").wait()
		s.run(exitOK, "backup", "list").says(later)
		s.run(exitFailed, append([]string{"export", "--out", t.TempDir()}, year(2021)...)...).says(older)
		if warning := s.export(year(2022)...).Warning(older); warning != "" {
			t.Errorf("2022 was never purged, and warns: %s", warning)
		}
	}

	s.archive.DeleteIndices()
	s.restoreBackup(exitOK, newest)
	s.requireExport(whole2021.Graph, year(2021)...)

	s.archive.DeleteIndices()
	s.restoreBackup(exitFailed, older)
	s.run(exitOK, "archive")
	s.run(exitOK, "verify", "--accept-loss")
	s.run(exitUsage, append([]string{"export", "--out", t.TempDir()}, year(2021)...)...).says(older)
	if warning := s.requireExport(whole.Graph, year(2020)...).Warning(older); warning != "" {
		t.Errorf("2020 is whole, and warns: %s", warning)
	}
	s.run(exitFailed, "expire", "--yes", "--before", "2021").says("case-1", "add the hold anew")
	s.withEnv("COLDGRAPH_BACKUP_KEEP_FOR", "1s").run(exitOK, "backup", "create")
	if listed := s.run(exitOK, "backup", "list").printed(); strings.Contains(listed, later) {
		t.Errorf("the later backup outlasts the accepted loss:\n%s", listed)
	}
}

func TestAnErasureIsRepeatedOnlyForWhatWasTheSubjects(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	s.useRepository()
	older := decode[runs.Report](s.run(exitOK, "archive", "--json")).Backups.AfterRun
	source.Run("MATCH (:Loan {number: 1})-[link]->(r:Repayment {at: date('2022-09-01')}) " +
		"MATCH (bobs:Loan {number: 2}) DELETE link CREATE (bobs)-[:REPAID]->(r)")
	s.run(exitOK, "archive")
	s.expire("--before", "2021")
	source.Run(deleteAnn)
	s.erase(exitOK, "--subject", ann, "--along", toRepayment)

	s.archive.DeleteIndices()
	s.restoreBackup(exitOK, older)
	s.requireNoTrace(`"amount":12023`)
	s.run(exitOK, "find", "--label", "Repayment", "--key", "amount=12031").says("2022-09-01")
}
