package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/e2e/oracle"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const deleteAnn = "MATCH (b:Borrower {name: 'Ann'}) OPTIONAL MATCH (b)-[:TOOK|REPAID|HAS_FEE*]->(n) DETACH DELETE b, n"

func TestErasureOfASubjectWithItsData(t *testing.T) {
	s, source := newLenderSite(t)
	want := lenderAfter(source, deleteAnn)
	source.Run(lenderGraph)
	s.run(exitOK, "archive")
	source.Run("MATCH (b:Borrower {name: 'Ann'}) SET b.tier = 'gold'")
	purge := s.purge()
	before := s.documents()

	request := []string{"--subject", ann, "--along", toRepayment}
	preview := s.erase(exitIncomplete, append(request, "--dry-run")...)
	requireExtent(t, preview, 14, 23)
	if preview.InSource != 2 || preview.ID != 0 || s.documents() != before {
		t.Fatalf("the dry run should find Ann and her loan in the source, and change nothing: %+v", preview)
	}

	source.Run(deleteAnn)
	record := s.erase(exitOK, request...)
	requireExtent(t, record, 14, 23)
	if record.Documents != before-s.documents() || record.Reason != "request 17" || record.By == "" ||
		record.Finished.IsZero() {
		t.Errorf("%d documents went, and the record is %+v", before-s.documents(), record)
	}
	s.requireNoTrace(annsAddress)
	s.requireNoTrace(`"Ann"`)
	s.verify(exitOK)
	if s.requireExport(want, "--all").Warning("an erasure has removed") == "" {
		t.Error("the range does not say that it lacks erased data")
	}
	s.run(exitOK, "status").says("erasure", "request 17")
	s.run(exitOK, "status", "--removal", record.ID.String()).says("Removed 14 nodes and 23 relationships")
	s.run(exitUsage, eraseCommand(request...)...).says("no node in the archive matches")

	s.restore(exitOK, 24, 43, "--run", purge.Run.String(), "--hold", "0")
	requireGraphIs(t, source, want)
	s.purgeUnchanged(24, 43)
	s.verify(exitOK)
}

func TestARangeSaysThatItsContextWasErased(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	source.Run("CREATE (:Borrower {email: 'early'})")
	s.run(exitOK, "archive", "--before", "2021")
	source.Run("CREATE (:Borrower {email: 'late'})")
	s.run(exitOK, "archive")
	source.Run("MATCH (b:Borrower) WHERE b.email IN ['early', 'late'] DELETE b")
	warns := func(flags ...string) bool { return s.export(flags...).Warning("removed context") != "" }

	s.erase(exitOK, "--subject", "Borrower:email=late")
	if warns(year(2020)...) || !warns(year(2021)...) {
		t.Error("only 2021 had that borrower, and should warn")
	}
	s.erase(exitOK, "--subject", "Borrower:email=early")
	if !warns(year(2020)...) || warns(append(year(2020), "--context", "linked")...) {
		t.Error("2020 had that borrower in its whole context, and should warn only with that")
	}
}

// The test waits for the server, so it runs beside the others that do.
func TestARedactedAddressLeavesTheDisk(t *testing.T) {
	s := newSite(t, lenderSettings)
	var want oracle.Graph
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		want = lenderAfter(source,
			"MATCH (b:Borrower {name: 'Ann'})-[took:TOOK]->() REMOVE b.email, b.name, took.signed SET b.tier = 'gold'")
		source.Run(lenderGraph)
		s.run(exitOK, "archive", "--before", "2021")
		source.Run("MATCH (b:Borrower {name: 'Ann'}) SET b.tier = 'gold'")
		s.purge()
	})
	s.setEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t))
	t.Parallel()

	s.archive.Do("POST", s.archive.Prefix+"*/_flush", "")
	// Each of these is a hash of her address, or of a content that has it.
	traces := []string{annsAddress}
	for _, hit := range s.hits(s.archive.Prefix + "-context") {
		if hit.Get("_source.properties.email").Str == annsAddress {
			stamp := strings.Fields(hit.Get("_source.stamp").Str)
			traces = append(traces, hit.Get("_id").Str, hit.Get("_source.key").Raw, stamp[4], stamp[5])
		}
	}
	if len(traces) != 9 || len(s.archive.FilesWith(annsAddress)) == 0 {
		t.Fatalf("before the erasure, two versions and a file should have the address: %q", traces)
	}

	p := s.run(exitIncomplete, eraseCommand("--subject", ann, "--redact", "email, name,signed")...)
	p.says("the source could not be asked")
	requireExtent(t, decode[lifecycle.Record](p), 1, 1)
	for _, trace := range traces {
		s.requireNoTrace(trace)
		if files := s.archive.FilesWith(trace); len(files) > 0 || strings.Contains(p.printed(), trace) {
			t.Errorf("%q is still in %v, or was printed", trace, files)
		}
	}
	s.verify(exitOK)
	if warning := s.requireExport(want, "--all").Warning("erasure"); warning != "" {
		t.Errorf("a redaction leaves all sums as they were, but the range warns: %s", warning)
	}
}

func TestARedactedNodeIsRestoredWithoutThoseProperties(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	want := lenderAfter(source, "MATCH (:Loan {number: 2})-->(r:Repayment)-[:HAS_FEE]->(f) REMOVE r.amount, f.amount")
	source.Run(lenderGraph)
	s.purge()

	loan := []string{"--subject", "Loan:number=2", "--along", "-REPAID->-HAS_FEE->"}
	for redact, refusal := range map[string]string{
		"amuont": `did you mean "amount"?`,
		"at":     "is the time that places the data in a range",
		"":       "a name is empty",
	} {
		s.run(exitUsage, eraseCommand(append(loan, "--redact", redact)...)...).says(refusal)
	}
	s.run(exitUsage, eraseCommand("--subject", "Borrower:tier=basic")...).says("matches more than 1 node")
	s.run(exitUsage, eraseCommand("--subject", bob, "--along", "-TOOK-><-REPAID-")...).says("turn that arrow round")
	s.run(exitIncomplete, eraseCommand("--subject", bob, "--along", "-REPAID->", "--dry-run")...).
		says("reaches nothing", `"in_source_nodes"`)
	s.run(exitUsage, "erase", "--yes", "--subject", bob, "--reason", "asked by Bob@Example.com").says("key in it")
	s.run(exitUsage, "erase", "--subject", bob, "--reason", "request 17").says("this is no terminal")

	requireExtent(t, s.erase(exitOK, append(loan, "--redact", "amount")...), 12, 0)
	s.verify(exitOK)
	s.restore(exitOK, 36, 64, "--all", "--hold", "0")
	requireGraphIs(t, source, want)
	s.purgeUnchanged(36, 64)
}

func TestErasureOfWhatTheSourceStillHas(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	want := oracle.ReadSource(source)
	s.run(exitOK, "archive")

	s.run(exitIncomplete, eraseCommand("--subject", ann, "--along", toRepayment)...).
		says("the next run would copy it again")
	s.requireNoTrace(annsAddress)
	s.run(exitOK, "archive")
	s.requireExport(want, "--all")
	s.verify(exitOK)

	// A new node has her key, and the archived one is gone from the source.
	source.Run("MATCH (b:Borrower {name: 'Ann'}) DETACH DELETE b")
	s.run(exitOK, "archive")
	source.Run("CREATE (:Borrower {email: $email})", map[string]any{"email": annsAddress})
	if record := s.erase(exitIncomplete, "--subject", ann); record.InSource != 1 {
		t.Errorf("the source has her key: %+v", record)
	}
}

func TestReportsKeepNothingOfAnErasedSubject(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	source.Run("MATCH (l:Loan {number: 1}) MATCH (l)-->(r:Repayment {amount: 12023, at: date('2020-03-01')}) "+
		"CREATE (r)<-[:CORRECTS]-(:Repayment {at: $text})", map[string]any{"text": annsAddress})
	s.run(exitIncomplete, "archive", "--delete", "--yes").says(annsAddress)
	source.Run("MATCH (b:Borrower {name: 'Ann'}) DETACH DELETE b")
	s.run(exitIncomplete, "restore", "--all", "--yes", "--hold", "0").says("Borrower (email " + annsAddress + ")")
	shown := s.run(exitOK, "status", "--run", s.lastRun().Run.String()).printed()
	if strings.Contains(shown, annsAddress) {
		t.Errorf("the stored report of the restore names her by her key:\n%s", shown)
	}

	s.erase(exitIncomplete, "--subject", ann, "--along", "-TOOK->-REPAID-><-CORRECTS-")
	s.requireNoTrace(annsAddress)
}

func TestErasureRebuildsTheSnapshotsThatHeldTheData(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const note = "paid by her sister"
	s, source := newLenderSite(t)
	s.enableSnapshots(2)
	s.setEnv("COLDGRAPH_SNAPSHOTS_KEEP_CSV", "true")
	source.Run("MATCH (r:Repayment {at: date('2021-09-01')})<--(:Loan {number: 1}) SET r.note = $text",
		map[string]any{"text": note})
	s.purge()
	for _, year := range []string{"2021", "2022"} {
		s.snapshot(snapshot.Active, "create", "y"+year, "--from", year, "--to", year)
	}
	held := s.snapshot(snapshot.Active, "show", "y2021")
	requireKept := func(want bool) {
		t.Helper()
		var kept strings.Builder
		must(t, filepath.WalkDir(filepath.Join(s.dir, "work"), func(path string, file os.DirEntry, err error) error {
			if err == nil && !file.IsDir() {
				kept.WriteString(readFile(t, path))
			}
			return err
		}))
		served := s.snapshot(snapshot.Active, "show", "y2021")
		notes := testbed.Connect(t, served.BoltURL, served.Password).Int("MATCH (r:Repayment) RETURN count(r.note)")
		inFiles := strings.Contains(kept.String(), note)
		if inFiles != want || (notes == 1) != want {
			t.Errorf("the note should be kept: %t; it is in the files: %t, and served %d times", want, inFiles, notes)
		}
		if !served.Expires.Equal(*held.Expires) {
			t.Errorf("the expiry has moved from %s to %s", held.Expires, served.Expires)
		}
	}
	requireKept(true)

	record := s.erase(exitOK, "--subject", "Repayment:note="+note, "--redact", "note")
	if strings.Join(record.Snapshots, " ") != "y2021" {
		t.Errorf("only the snapshot of 2021 held the data: %v", record.Snapshots)
	}
	requireKept(false)
}

func TestErasureKeepsAnEarlierLossInSight(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	s.purge()
	source.Run(deleteAnn)
	repayments := s.archive.Prefix + "-node-repayment"
	for _, hit := range s.hits(repayments) {
		switch hit.Get("_source.properties.amount").Int() {
		case 22031: // Bob's is lost.
			s.archive.Do("DELETE", repayments+"/_doc/"+hit.Get("_id").Str+"?refresh=true", "")
		case 12031: // Ann's is damaged.
			damaged := strings.Replace(hit.Get("_source").Raw, ":12031", ":12032", 1)
			s.archive.Do("PUT", repayments+"/_doc/"+hit.Get("_id").Str+"?refresh=true", damaged)
		}
	}
	s.run(exitFailed, eraseCommand("--subject", ann)...).says("has lost documents")
	s.run(exitFailed, "expire", "--yes", "--before", "2021").says("has lost documents")
	s.run(exitFailed, "verify", "--accept-loss")

	s.run(exitFailed, eraseCommand("--subject", "Repayment:amount=12032", "--redact", "amount")...).
		says("cannot be redacted")
	requireExtent(t, s.erase(exitOK, "--subject", "Repayment:amount=12032"), 1, 3)
	s.verify(exitOK, "accepted_loss 1")
}

// An application often forgets a customer by cutting her off from the records that it keeps.
func TestErasureReachesWhatWasUnlinkedAndNotWhatPassedOn(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	const repayment = "MATCH (:Loan {number: 1})-[link]->(r:Repayment {at: date($at)}) "
	source.Run(repayment+"SET r.note = 'sent by her sister'", map[string]any{"at": "2020-03-01"})
	source.Run(repayment+"SET r.note = 'meant for Bob'", map[string]any{"at": "2020-09-01"})
	s.run(exitOK, "archive")
	source.Run(repayment+"DELETE link REMOVE r.note", map[string]any{"at": "2020-03-01"})
	source.Run(repayment+"MATCH (bobs:Loan {number: 2}) DELETE link CREATE (bobs)-[:REPAID]->(r)",
		map[string]any{"at": "2020-09-01"})
	s.purge()

	requireExtent(t, s.erase(exitOK, "--subject", ann, "--along", toRepayment, "--redact", "note"), 1, 0)
	s.requireNoTrace("her sister")
	s.run(exitOK, "find", "--label", "Repayment", "--key", "note=meant for Bob").says("meant for Bob")
	s.verify(exitOK)
}

func TestErasureAmidAKilledPurge(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, source := newLenderSite(t)
	want := lenderAfter(source, deleteAnn)
	source.Run(lenderGraph)
	s.setEnv("COLDGRAPH_ARCHIVE_BATCH_SIZE", "10")
	dieAtCommit(t, source, 2, true, func(url string) *process {
		return s.withEnv("COLDGRAPH_NEO4J_URL", url).start("archive", "--delete", "--yes")
	})

	request := []string{"--subject", ann, "--along", toRepayment}
	s.withEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t)).run(exitFailed, eraseCommand(request...)...).
		says("finish what an earlier run has left")
	s.erase(exitIncomplete, request...)
	s.verify(exitOK)
	if hidden := hiddenNodes(source); hidden > 0 {
		t.Errorf("%d nodes are still hidden", hidden)
	}
	source.Run(deleteAnn)
	if report := s.purge(); report.State != runs.Finished {
		t.Fatalf("%+v", report)
	}
	s.requireExport(want, "--all")
	s.verify(exitOK)
}

// The upgrade parts and joins entities, so a name from before it may come to mean another node.
func TestFormat1IsUpgradedBeforeAnythingIsRemovedOrHeld(t *testing.T) {
	s := newSite(t, "")
	s.loadSample(filepath.Join("testdata", "format-1.json"))
	const hint = "run `coldgraph archive`, which upgrades it"
	s.run(exitFailed, "expire", "--yes", "--before", "2021").says(hint)
	s.run(exitFailed, "legal-hold", "add", "audit", "--all", "--reason", "tax").says(hint)
}
