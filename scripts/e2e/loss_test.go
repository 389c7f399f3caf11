package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

func TestALossFailsTheRangesThatItConcerns(t *testing.T) {
	s := newSite(t, shopSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillShop(source)
	source.Run("MATCH (o:Order {number: 0}), (c:Customer) CREATE (o)-[:FOR]->(c)")
	s.run(exitOK, "archive", "--before", "2022")
	s.purge("--before", "2021")

	index := s.archive.Prefix + "-rel-by"
	s.archive.Do("DELETE", index, "")
	s.exportPeriod(exitFailed, "2021").says("has lost the index " + index)

	// The run creates the index again, and can only copy 2021.
	s.run(exitOK, "archive", "--before", "2022").says("has lost documents that no run has copied again")
	s.exportPeriod(exitFailed, "2020").
		says("has lost 12 documents of "+index, "1 Jan 2020 to 31 Dec 2020", "backup", "verify --accept-loss")
	s.run(exitFailed, "restore", "--from", "2020-05", "--to", "2020-05", "--yes").says("has lost 12 documents")
	s.exportPeriod(exitOK, "2020", "--type", "FOR").says("1 relationship")
	s.requirePeriod("2021", 12, 12)
	s.verify(exitFailed, "purged_missing 12", "missing 12", "recopied 12")

	s.run(exitUsage, "verify", "--accept-loss", "--sample", "5")
	s.withEnv("COLDGRAPH_ELASTICSEARCH_PREFIX", s.archive.Prefix+"x").
		run(exitUsage, "verify", "--accept-loss").says("no index has the prefix")
	s.run(exitOK, "verify", "--accept-loss").says("loss was accepted: 12", index, "1 Jan 2020 to 31 Dec 2020")
	s.run(exitOK, "archive", "--before", "2022")
	s.verify(exitOK, "accepted_loss 12", "recopied 12")
	s.requirePeriod("2020", 12, 1, "has lost 12 documents of "+index)
	s.requirePeriod("2021", 12, 12)
	s.restore(exitOK, 1, 0, "--from", "2020-05", "--to", "2020-05")

	// What was accepted covers no further loss, and a further loss does not undo what was mended.
	order := s.document("node-order", `"number":1}`)
	order.remove()
	s.exportPeriod(exitFailed, "2020-02").says("has lost 1 document of " + s.archive.Prefix + "-node-order")
	s.requirePeriod("2021", 12, 12)
	s.verify(exitFailed, "purged_missing 1", "missing 1", "accepted_loss 12", "recopied 12")
	order.putBack()
	s.verify(exitOK, "accepted_loss 12", "recopied 12")
}

func TestALostRelationshipConcernsTheRangeOfItsOwnTime(t *testing.T) {
	s := newSite(t, "archive: {before: 2022, rules: [{type: PAID, time: at}, {label: Account, time: at}]}")
	t.Run("archive", func(t *testing.T) {
		s.useSource(testbed.Neo4j(t)).Run(`CREATE (a:Account {at: date('2019-01-01')}), (b:Account {at: a.at})
			FOREACH (day IN ['2020-03-01', '2020-04-01', '2021-03-01'] | CREATE (a)-[:PAID {at: date(day)}]->(b))`)
		s.run(exitOK, "archive")
	})
	s.document("rel-paid", "2020-03-01").remove()
	s.exportPeriod(exitFailed, "2020").says("has lost 1 document", "31 Mar 2020")
	s.requirePeriod("2021", 0, 1)

	// An older report has only the times of the ends.
	s.document("state", `"own_months"`).replace(`"own_months"`, `"unknown"`)
	s.archive.Count(s.archive.Prefix + "-state")
	s.exportPeriod(exitFailed, "2020").says("has lost 1 document")
}

func TestAnAcceptedLossOfIndicesAndReceipts(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, shopSettings)
	fillShop(s.useSource(testbed.Neo4j(t)))
	s.purge("--before", "2021")
	s.run(exitOK, "archive", "--before", "2022")

	index := s.archive.Prefix + "-rel-by"
	alias := index + "/_alias/" + s.archive.Prefix + "-rels"
	s.archive.Do("DELETE", alias, "")
	s.run(exitFailed, "verify", "--accept-loss").says("no loss was accepted", index)

	s.archive.Do("DELETE", index, "")
	s.archive.Do("DELETE", s.archive.Prefix+"-receipts", "")
	s.run(exitOK, "verify", "--accept-loss")
	s.verify(exitOK, "accepted_loss 48")
	s.requirePeriod("2021", 12, 0, "has lost 12 documents")

	// It was accepted too soon for 2021, which the source still has.
	s.run(exitOK, "archive", "--before", "2022")
	s.requirePeriod("2021", 12, 12)
	s.verify(exitOK, "accepted_loss 36", "recopied 12")
}

func TestALossUnderAnUnfinishedRunIsNoticed(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, "archive: {before: 2021, rules: [{label: Order, time: at}]}")
	source := s.useSource(testbed.Neo4j(t))
	source.Run("UNWIND range(1, 6000) AS i CREATE (:Order {number: i, at: date('2020-01-10')})")
	s.stopAmidCopy()
	s.exportPeriod(exitOK, "2020")
	s.document("node-order", "number").remove()
	s.exportPeriod(exitFailed, "2020").says("has lost 1 document")

	// Another run files the report of the first, and has nothing to copy.
	s.run(exitOK, "archive", "--before", "2019")
	s.exportPeriod(exitFailed, "2020").says("has lost 1 document")
	s.run(exitOK, "archive")
	s.requirePeriod("2020", 6000, 0)
}

func TestLookingForLossesCostsTheSameAfterAnyNumberOfRuns(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, shopSettings)
	fillShop(s.useSource(testbed.Neo4j(t)))
	var requests atomic.Int64
	counting := testbed.SearchFaultProxy(t, s.archive.URL, 100, func(testbed.Message) testbed.Fault {
		requests.Add(1)
		return testbed.NoFault
	})
	archive := testarchive.Open(t, counting, s.archive.Prefix)
	cost := func() int64 {
		requests.Store(0)
		_, err := loss.Assess(t.Context(), archive)
		must(t, err)
		return requests.Load()
	}

	s.run(exitOK, "archive", "--before", "2020-02")
	first := cost()
	s.document("rel-by", `"line":0}`).remove()
	for month := 2; month <= 12; month++ {
		s.run(exitOK, "archive", "--before", fmt.Sprintf("2020-%02d", month))
	}
	s.verify(exitOK, "recopied 1")
	if later := cost(); later != first {
		t.Errorf("it took %d requests after one run, and %d after twelve and a mended loss", first, later)
	}
}

func TestARelationshipWithALostEndIsCounted(t *testing.T) {
	s := newSite(t, shopSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillShop(source)
	source.Run("MATCH (a:Order {number: 0}), (b:Order {number: 1}) CREATE (a)-[:NEXT]->(b)")
	purge := s.purge("--before", "2021").Run.String()
	s.document("node-order", `"number":1}`).remove()
	s.exportPeriod(exitFailed, "2020-01").says("is missing") // only the link leads to the lost month
	s.run(exitFailed, "restore", "--run", purge, "--yes").says("missing")

	s.run(exitOK, "verify", "--accept-loss")
	s.verify(exitOK, "accepted_loss 1")
	s.requirePeriod("2020-01", 1, 1, "lacks 1 relationship of which the archive has lost an end")
	s.requirePeriod("2020", 11, 11, "that loss was accepted", "lacks 1 relationship")
	s.run(exitOK, "restore", "--run", purge, "--yes").says("that loss was accepted", "lacks 2 relationships")
	requireCount(t, source, "(:Order)-[:BY]->()", 23)
}

func TestLostContext(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, shopSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillShop(source)
	source.Run("MATCH (c:Customer) CREATE (c)-[:IN]->(:Country {name: 'Peru'})")
	s.run(exitOK, "archive", "--before", "2020-02")

	// Nothing was purged, so the source can give all of it again.
	s.archive.Do("DELETE", s.archive.Prefix+"-context", "")
	s.exportPeriod(exitFailed, "2020-01").says("has lost the index")
	s.purge("--before", "2020-02")
	s.verify(exitOK, "recopied 2")
	s.requirePeriod("2020-01", 1, 2, "takes its context from the later run")

	// January was closed before the customer moved, and February is purged after.
	source.Run("MATCH (c:Customer) CREATE (c)-[:IN {since: 2021}]->(:Country {name: 'Chile'})")
	s.purge("--before", "2020-03")
	s.document("rel-in", "since").remove()
	s.run(exitOK, "archive", "--before", "2020-04")
	s.requirePeriod("2020-01", 1, 2, "takes its context from the later run")
	s.exportPeriod(exitFailed, "2020-02", "--type", "BY").says("has lost 1 document of " + s.archive.Prefix + "-rel-in")
	s.exportPeriod(exitOK, "2020-02", "--context", "linked")
	s.run(exitOK, "restore", "--from", "2020-02", "--to", "2020-02", "--dry-run")

	s.run(exitOK, "verify", "--accept-loss")
	s.run(exitOK, "archive", "--before", "2020-05")
	s.requirePeriod("2020-02", 1, 2, "that loss was accepted")
	s.requirePeriod("2020-04", 1, 3)
}

func TestAllIsRestoredAfterLostNodesWereCopiedAgain(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, shopSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillShop(source)
	before := source.Fingerprint()
	s.run(exitOK, "archive", "--before", "2021")
	s.archive.Do("DELETE", s.archive.Prefix+"-node-order", "")
	s.purge("--before", "2021")
	s.requirePeriod("2020", 12, 12)
	s.restore(exitOK, 12, 12, "--all")
	requireGraph(t, source, before)
}
