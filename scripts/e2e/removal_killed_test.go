package e2e

import (
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// Each kill has an archive of its own. The source is away, so an erasure ends with exitIncomplete.
func TestRemovalsKilledAtEveryWrite(t *testing.T) {
	testbed.SkipUnlessLong(t)
	purged := filepath.Join(t.TempDir(), "purged.json")
	t.Run("archive", func(t *testing.T) {
		s, source := newLenderSite(t)
		s.run(exitOK, "archive", "--before", "2021")
		source.Run("MATCH (b:Borrower {name: 'Ann'}) SET b.tier = 'gold'")
		s.purge()
		s.saveSample(purged, sample{})
	})
	for name, command := range map[string][]string{
		"erasure":   eraseCommand("--subject", ann, "--along", toRepayment),
		"redaction": eraseCommand("--subject", ann, "--along", toRepayment, "--redact", "email,signed,amount"),
		"expiry":    {"expire", "--yes", "--json", "--before", "2021"},
	} {
		t.Run(name, func(t *testing.T) { killRemovalInTurn(t, purged, command) })
	}
}

func TestARemovalThatLostItsJournalIsNotReportedAsFinished(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, _ := newLenderSite(t)
	s.purge()
	command := eraseCommand("--subject", ann, "--along", toRepayment, "--redact", "email")
	state := s.archive.Prefix + "-state"
	hasJournal := func() bool {
		answer := s.archive.Do("POST", state+"/_mget", `{"ids": ["removal-journal"]}`)
		return gjson.GetBytes(answer, "docs.0.found").Bool()
	}
	s.startWatchingWrites(command, func(p *process, message testbed.Message) {
		if message == testbed.Bulk && hasJournal() {
			p.kill()
		}
	}).expect(exitKilled)

	s.archive.Do("DELETE", state+"/_doc/removal-journal", "")
	s.run(exitFailed, command...).says("lost its journal", "backup restore")
}

func killRemovalInTurn(t *testing.T, purged string, command []string) {
	done := exitIncomplete
	if command[0] == "expire" {
		done = exitOK
	}
	newCopy := func(t *testing.T) (*site, sample) {
		s := newSite(t, lenderSettings)
		s.setEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t))
		loaded := s.loadSample(purged)
		direct := s.archive.URL
		s.archive.URL = s.archive.WithoutRetentionLeases()
		t.Cleanup(func() { s.archive.URL = direct })
		s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", s.archive.URL)
		return s, loaded
	}

	undisturbed, _ := newCopy(t)
	var writes atomic.Int64
	countWrite := func(*process, testbed.Message) { writes.Add(1) }
	want := decode[lifecycle.Record](undisturbed.startWatchingWrites(command, countWrite).expect(done))
	after := undisturbed.storedDocuments()
	t.Logf("it has %d writes", writes.Load())

	var lastKill, halfDone atomic.Int64
	var archives sync.WaitGroup
	for range 4 { // Most of the time goes into waiting out leases.
		archives.Go(func() {
			t.Run("", func(t *testing.T) {
				s, loaded := newCopy(t)
				before := s.storedDocuments()
				for n := lastKill.Add(1); n <= writes.Load(); n = lastKill.Add(1) {
					t.Log("killed at write", n)
					var seen atomic.Int64
					s.startWatchingWrites(command, func(p *process, _ testbed.Message) {
						if seen.Add(1) == n {
							p.kill()
						}
					}).wait()
					if now := s.storedDocuments(); !slices.Equal(now, before) && !slices.Equal(now, after) {
						halfDone.Add(1)
					}
					s.run(exitOK, "verify")
					s.export("--all")

					// An erasure that was killed after its last write finds no subject.
					if p := s.start(command...); p.wait() != exitUsage {
						p.expect(done)
					}
					s.requireOneFinishedRemoval(want)
					if diff := cmp.Diff(after, s.storedDocuments()); diff != "" {
						t.Fatalf("the archive differs from one whose removal was not killed:\n%.3000s", diff)
					}
					s.verify(exitOK)
					s.revertTo(loaded)
				}
			})
		})
	}
	archives.Wait()
	if halfDone.Load() == 0 {
		t.Error("no kill came amid the changes")
	}
}

func (s *site) requireOneFinishedRemoval(want lifecycle.Record) {
	s.t.Helper()
	records := decode[struct{ Removals []lifecycle.Record }](s.run(exitOK, "status", "--json")).Removals
	if len(records) != 1 || records[0].Finished.IsZero() || records[0].Documents != want.Documents {
		s.t.Fatalf("want one finished removal of %d documents, got %+v", want.Documents, records)
	}
}
