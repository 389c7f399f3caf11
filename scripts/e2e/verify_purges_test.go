package e2e

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// Format 1 wrote this sample in two purges. Between them an equal order line took the id of the first order's line, and
// a cart with the same unique user and the same time took the id of the first cart.
var purgedTwiceSample = filepath.Join("testdata", "format-1-purged-twice.json")

func TestVerifyFindsWhatWasPurgedTwice(t *testing.T) {
	s := newSite(t, "")
	s.loadSample(purgedTwiceSample)
	s.verify(exitFailed, "merged 2")
	s.run(exitFailed, "verify").says("stored as one", "10 Jan 2020 to 10 Mar 2020", "run `coldgraph archive`")
	s.run(exitFailed, "verify", "--accept-loss").says("stored as one")
}

func TestVerifyFindsAPurgedVersionThatNoRangeShows(t *testing.T) {
	s := newSite(t, shopSettings)
	var purge runs.Report
	t.Run("archive", func(t *testing.T) {
		fillShop(s.useSource(testbed.Neo4j(t)))
		purge = s.purge("--before", "2021")
	})
	relationship := s.document("rel-by", `"line":3}`)
	ending := format.Ending{Run: purge.Run, Cause: format.Withdrawn}
	withdrawn := format.WithEnding(path.Base(relationship.path), relationship.original, ending)
	s.archive.Do("PUT", relationship.path, withdrawn)
	s.requirePeriod("2020", 12, 11)
	s.verify(exitFailed, "purged_unreachable 1")
}

func TestWhatFormat1LeavesBehindIsNamed(t *testing.T) {
	s := newSite(t, "timezone: America/New_York\narchive: {before: 2023, rules: [{label: Order, time: at}]}")
	s.loadSample(purgedTwiceSample)
	s.exportPeriod(exitOK, "2020-02").says("under the time zone UTC", "may have moved")
	for _, export := range []*process{
		s.run(exitOK, "export", "--from", "2019", "--to", "2020", "--out", t.TempDir()), // no data near its edges
		s.withEnv("COLDGRAPH_TIMEZONE", "Etc/UTC").exportPeriod(exitOK, "2020-02"),
	} {
		if strings.Contains(export.printed(), "may have moved") {
			t.Errorf("%s warns of another time zone", export.commandLine())
		}
	}

	// The two carts cannot be told from one that a backup of the source brought back.
	source := s.useSource(testbed.Neo4j(t))
	s.run(exitOK, "archive", "--new-store", storeID(source))
	s.run(exitOK, "verify").says("No fault. Nodes and relationships that format 1 deleted twice")
}
