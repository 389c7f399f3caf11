package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/verify"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestVerifyFindsDamage(t *testing.T) {
	s := newSite(t, shopSettings)
	s.run(exitUsage, "verify").says("no index has the prefix")
	var purge, later runs.Report
	t.Run("archive", func(t *testing.T) {
		fillShop(s.useSource(testbed.Neo4j(t)))
		purge = s.purge("--before", "2021")
		later = decode[runs.Report](s.run(exitOK, "archive", "--before", "2022", "--json"))
	})
	s.run(exitOK, "verify").says("Read back 49 documents", "2 runs", "No fault was found")
	requireBlames := func(f *verify.Finding, run runs.Report, from, to string) {
		t.Helper()
		got := fmt.Sprint(f.Runs, f.From.Format(" 2006-01-02 "), f.To.Format("2006-01-02"))
		if got != fmt.Sprintf("[%s] %s %s", run.Run, from, to) {
			t.Errorf("%s names %s, want %s from %s to %s", f.Problem, got, run.Run, from, to)
		}
	}

	deleted := s.document("node-order", `"number":2}`)
	copied := s.document("node-order", `"number":14}`)
	deleted.replace("as ordered", "forged")
	requireBlames(s.verify(exitFailed, "purged_damaged 1"), purge, "2020-03-10", "2020-03-11")
	s.run(exitFailed, "verify").says("FAULT", "10 Mar 2020", purge.Run.String(), deleted.path, "backup").logOutput()
	deleted.remove()
	missing := s.verify(exitFailed, "purged_missing 1", "missing 1", "missing_end 1")
	requireBlames(missing, purge, "2020-03-01", "2020-04-01")
	deleted.putBack()

	copied.replace(`"time":1`, `"time":2`)
	requireBlames(s.verify(exitFailed, "altered 1"), later, "2021-03-10", "2021-03-11")
	copied.replace(`"stamp":"`, `"stamp":"?`)
	requireBlames(s.verify(exitFailed, "unreadable 1", "missing_end 1"), later, "2021-03-10", "2021-03-11")
	copied.putBack()

	relationship := s.document("rel-by", `"line":20}`)
	relationship.remove()
	requireBlames(s.verify(exitFailed, "missing 1"), later, "2021-09-01", "2021-10-01")
	s.run(exitFailed, "verify", "--sample", "0.001%").says("a sample of", "missing", "1 Sep 2021 to 30 Sep 2021")
	relationship.putBack()

	customer := s.document("context", "Ann")
	customer.remove()
	s.verify(exitFailed, "missing 1", "missing_end 24")
	if lines := strings.Count(s.run(exitFailed, "verify").stdout.String(), "Such as"); lines > 6 {
		t.Errorf("verify shows %d examples", lines)
	}
	customer.putBack()

	receipt := s.document("receipts", "nodes")
	receipt.replace(`"nodes":["`, `"nodes":["?`)
	s.verify(exitFailed, "receipts 24")
	receipt.remove()
	s.run(exitFailed, "verify").says("deleted 12 nodes and 12 relationships, and its receipts list 0 and 0")
	// A sample that draws no receipt still counts what each of them lists.
	s.run(exitFailed, "verify", "--sample", "0.001%").says("its receipts list 0 and 0")
	receipt.putBack()
	s.run(exitOK, "verify", "--sample", "0.001%")
	report := s.document("state", `"run":"`+later.Run.String())
	report.remove()
	s.archive.Count(s.archive.Prefix + "-state")
	s.verify(exitOK, "unreported 24")
	report.putBack()
	s.archive.Count(s.archive.Prefix + "-state")
	s.verify(exitOK)

	relationshipIndex := s.archive.Prefix + "-rel-by"
	alias := s.archive.Prefix + "-rels"
	s.archive.Do("DELETE", relationshipIndex+"/_alias/"+alias, "")
	s.run(exitFailed, "verify").says("no alias of the archive leads", ": 24", relationshipIndex)
	s.archive.Do("PUT", relationshipIndex+"/_alias/"+alias, "")
	s.archive.Do("POST", relationshipIndex+"/_close", "")
	s.verify(exitFailed, "unavailable_index 24")
	s.archive.Do("DELETE", relationshipIndex, "")
	lost := s.verify(exitFailed, "deleted_index 24", "purged_missing 12")
	if lost.RunCount != 2 || lost.From.Year() != 2020 || lost.To.Year() != 2022 {
		t.Errorf("the deleted index: %+v", lost)
	}
	// An index that no node may take is red. The cluster is shared, so the index is deleted again at once.
	const onNoNode = `{"settings": {"index.routing.allocation.require._name": "nowhere"}}`
	s.archive.Do("PUT", relationshipIndex+"?wait_for_active_shards=0", onNoNode)
	s.verify(exitFailed, "unavailable_index 24")
	s.archive.Do("DELETE", relationshipIndex, "")

	for _, bad := range []string{"", "0", "101%", "NaN", "half"} {
		s.run(exitUsage, "verify", "--sample", bad).says("--sample", "as in 5%")
	}
}

func TestVerifyComesCleanAgain(t *testing.T) {
	s := newSite(t, shopSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillShop(source)
	archive := func(more ...string) { s.run(exitOK, append([]string{"archive", "--before", "2021"}, more...)...) }
	archive()

	// A later run repairs nothing if the source has lost it too.
	relationship := s.document("rel-by", `"line":3}`)
	relationship.remove()
	source.Run("MATCH ()-[r {line: 3}]->() DELETE r")
	archive()
	s.verify(exitFailed, "missing 1")
	relationship.putBack()

	s.archive.Do("DELETE", s.archive.Prefix+"-node-order", "")
	s.verify(exitFailed, "deleted_index 12", "missing_end 12")
	archive()
	s.verify(exitOK, "recopied 12")
	// The copies that made up for the first loss do not hide a second.
	again := s.document("node-order", `"number":4}`)
	again.remove()
	s.verify(exitFailed, "missing 1", "missing_end 1", "recopied 12")
	again.putBack()

	s.document("node-order", `"number":1}`).replace("as ordered", "forged")
	s.document("node-order", `"number":2}`).replace(`"stamp":"`, `"stamp":"?`)
	s.verify(exitFailed, "altered 1", "unreadable 1", "missing_end 1", "recopied 12")
	archive("--delete", "--yes")
	s.verify(exitOK, "superseded 1", "replaced 1", "recopied 12")
}

func TestVerifyBesideARun(t *testing.T) {
	s := newSite(t, "archive: {before: 2021, batch_size: 100, max_rate: 1500, max_delete_percent: 100, "+
		"rules: [{label: Order, time: at}]}")
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run("UNWIND range(1, 1000) AS i CREATE (:Order {at: date('2020-01-10')})-[:BY]->(:Customer {number: i})")
		run := s.start("archive", "--delete", "--yes")
		relationshipIndex := s.archive.Prefix + "-rel-by"
		eventually(t, "the run writes", func() bool { return slices.Contains(s.archive.Indices(), relationshipIndex) })
		for running := true; running; {
			running = !run.hasEnded()
			s.archive.Count(relationshipIndex) // relationships show before their ends
			s.verify(exitOK)
		}
		run.expect(exitOK)
	})
	for _, percent := range []string{"10", "10%"} {
		result := decode[verify.Result](s.run(exitOK, "verify", "--sample", percent, "--json"))
		if result.Documents != 3000 || result.Checked < 297 || result.Checked > 303 {
			t.Errorf("--sample %s read %d of %d documents", percent, result.Checked, result.Documents)
		}
	}
}

func TestADeletedIndexIsDatedByItsRelationshipsOwnTimes(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s, _ := newLenderSite(t)
	s.run(exitOK, "archive")
	s.archive.Do("DELETE", s.archive.Prefix+"-rel-visited", "")
	if lost := s.verify(exitFailed, "deleted_index 9"); lost.From.Year() != 2020 || lost.To.Year() != 2022 {
		t.Errorf("the deleted index: %+v", lost)
	}
}
