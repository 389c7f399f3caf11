package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// The released program wrote this sample while it was told the story. Its graph is all that the application made.
var mistakenSample = filepath.Join("testdata", "format-1-mistaken.json")

// mendedInStory counts the story's cases.
//
// Parted are three lines, and of two nights three readings, a cart and a click each; and a note. With them go two each
// of OF, IN, ON and PAID. Joined are two edits each of three devices and of the customer, and one of the invoice with
// its BILLS. Undecided are the banner, and the ticket with its relationship.
var mendedInStory = runs.UpgradeReport{
	Parted:    runs.EntityCounts{Nodes: 14, Relationships: 8},
	Joined:    runs.EntityCounts{Nodes: 9, Relationships: 1},
	Undecided: 3,
}

// leftMergedInStory is what verify says of the ticket and its relationship.
const leftMergedInStory = "left_merged 2"

const finishTheUpgrade = "run `coldgraph archive` to finish the upgrade"

// released returns a copy of the site that runs the program which wrote format 1.
func (s *site) released() *site {
	other := *s
	other.binary = testbed.Format1Binary(s.t)
	return &other
}

// graphOfStory returns all that the story's application made. The banner is there twice, since nothing proves it to be
// one.
func graphOfStory(t *testing.T) []string {
	graph := testbed.Neo4j(t)
	tellStory(t, graph, nil)
	graph.Run(`MATCH (click)-[saw:SAW]->() WITH click, saw LIMIT 1
		DELETE saw CREATE (click)-[:SAW]->(:Banner {text: 'first'})`)
	return graph.Fingerprint()
}

// rebuiltSource stands in for the source of the sample, as far as the upgrade asks it.
func rebuiltSource(t *testing.T) *testbed.Graph {
	source := testbed.Neo4j(t)
	createStoryConstraints(source)
	source.Run("UNWIND range(0, 2) AS i CREATE (:Device {fingerprint: 'f' + i, model: 'x', updatedAt: 3})")
	return source
}

// upgradeCommand is a run for which nothing is due, so that it only upgrades.
func upgradeCommand(source *testbed.Graph) []string {
	store := storeID(source)
	return []string{"archive", "--before", "2000", "--json", "--new-store", store}
}

func requireUpgrade(t *testing.T, got *runs.UpgradeReport, want runs.UpgradeReport) {
	t.Helper()
	if got == nil || *got != want {
		t.Errorf("the report says: %v\nwant: %v", got, want)
	}
}

// loadInto empties the shared database, and loads a selection into it.
func (s *site) loadInto(selection ...string) *testbed.Graph {
	s.t.Helper()
	empty := testbed.Neo4j(s.t)
	args := append([]string{"restore", "--yes", "--into", empty.URL}, selection...)
	s.withEnv("COLDGRAPH_INTO_PASSWORD", empty.Password).run(exitOK, args...)
	return empty
}

// requireStory also looks at equal nodes, whose relationships a fingerprint would let change places.
func requireStory(t *testing.T, graph *testbed.Graph, want []string) {
	t.Helper()
	requireGraph(t, graph, want)
	requireCount(t, graph, "(n:Line) WHERE size([(n)<-[:HAS]-() | 1]) = 1 AND size([(n)-[:OF]->() | 1]) <= 1", 4)
	requireCount(t, graph, "(n:Click) WHERE size([(n)-[:ON]->() | 1]) = 1 AND size([(n)-[:SAW]->() | 1]) <= 1", 3)
}

// ending matches what a run adds to a document after the upgrade, under its own name.
var ending = regexp.MustCompile(`"until":.*?"seal":"\w+",`)

// storedDocuments lists the documents and the receipts of the archive, without their endings.
func (s *site) storedDocuments() (stored []string) {
	for _, suffix := range []string{"-nodes", "-rels", "-receipts"} {
		s.archive.Count(s.archive.Prefix + suffix) // refreshes it
		answer := s.archive.Do("GET", s.archive.Prefix+suffix+"/_search?size=1000", "")
		for _, hit := range gjson.GetBytes(answer, "hits.hits").Array() {
			stored = append(stored, hit.Get("_id").Str+" "+ending.ReplaceAllString(hit.Get("_source").Raw, ""))
		}
	}
	slices.Sort(stored)
	return stored
}

func TestUpgradeMendsWhatFormat1Mistook(t *testing.T) {
	if _, err := os.Stat(mistakenSample); err != nil && *writeSample {
		recorded := sample{Graph: graphOfStory(t)}
		s := newSite(t, storySettings)
		tellStory(t, s.useSource(testbed.Neo4j(t)), s.released())
		s.saveSample(mistakenSample, recorded)
	}
	s := newSite(t, storySettings)
	stored := s.loadSample(mistakenSample)
	s.run(exitOK, "status").says("finished")
	s.run(exitOK, "find", "--label", "Order", "--key", "uuid=o2").says("2021")
	s.run(exitOK, "export", "--all", "--out", t.TempDir())
	s.run(exitFailed, "verify").says("stored as one")

	command := upgradeCommand(s.useSource(rebuiltSource(t)))
	// The first kill comes amid the relationships, and the second amid the nodes.
	for _, bulk := range []int64{1, 4} {
		s.killAtWrite(command, bulk, testbed.Bulk)
	}
	s.run(exitFailed, "export", "--all", "--out", t.TempDir()).says(finishTheUpgrade)
	s.run(exitFailed, "verify").says(finishTheUpgrade)
	upgrading := s.run(exitOK, command...).says("upgraded the archive")
	requireUpgrade(t, decode[runs.Report](upgrading).Upgrade, mendedInStory)
	if again := decode[runs.Report](s.run(exitOK, command...)); again.Upgrade != nil {
		t.Errorf("the second run says: %v", again.Upgrade)
	}
	s.verify(exitOK, leftMergedInStory)
	// The last line's OF equals a purged one and was never purged itself, so only the source had it.
	neverStored := slices.IndexFunc(stored.Graph, func(line string) bool { return strings.Contains(line, `"OF"`) })
	requireStory(t, s.loadInto("--all"), slices.Delete(stored.Graph, neverStored, neverStored+1))

	if !testbed.Long() {
		return
	}
	// Format 1 gave this range the cart of the next year, and no line.
	year := s.loadInto("--from", "2020", "--to", "2020")
	requireCount(t, year, "(:Order)-[:HAS]->(:Line)-[:OF]->(:Product)-[:IN]->(:Cart {night: 1})", 1)
	requireCount(t, year, "(:Cart)", 1)
	requireCount(t, s.loadInto("--from", "2021", "--to", "2021"), "(:Product)-[:IN]->(:Cart)", 2)
}

func TestUpgradeKilledAtEveryWrite(t *testing.T) {
	testbed.SkipUnlessLong(t)
	source := rebuiltSource(t)
	command := upgradeCommand(source)
	undisturbed := newSite(t, storySettings)
	undisturbed.useSource(source)
	undisturbed.loadSample(mistakenSample)
	before := undisturbed.storedDocuments()
	var writes atomic.Int64
	undisturbed.startWatchingWrites(command, func(*process, testbed.Message) { writes.Add(1) }).expect(exitOK)
	after := undisturbed.storedDocuments()
	t.Logf("the run has %d writes", writes.Load())

	var lastKill, halfMended atomic.Int64
	killInTurn := func(t *testing.T) {
		t.Parallel() // Most of the time goes into waiting out leases.
		s := newSite(t, storySettings)
		s.useSource(source)
		stored := s.loadSample(mistakenSample)
		for n := lastKill.Add(1); n <= writes.Load(); n = lastKill.Add(1) {
			t.Log("killed at write", n)
			s.killAtWrite(command, n, testbed.Bulk, testbed.Save)
			if export := s.start("export", "--all", "--out", t.TempDir()); export.wait() != exitOK {
				halfMended.Add(1)
				export.says(finishTheUpgrade)
			} else if now := s.storedDocuments(); !slices.Equal(now, before) && !slices.Equal(now, after) {
				t.Fatal("a half-mended archive was exported")
			}

			s.run(exitOK, command...)
			if diff := cmp.Diff(after, s.storedDocuments()); diff != "" {
				t.Fatalf("the archive differs from one whose upgrade was not killed:\n%.3000s", diff)
			}
			s.verify(exitOK, leftMergedInStory)
			requireUpgrade(t, s.onlyUpgradeReport(), mendedInStory)
			s.revertTo(stored)
		}
	}
	t.Run("on several archives", func(t *testing.T) {
		for range 4 {
			t.Run("", killInTurn)
		}
	})
	if halfMended.Load() == 0 {
		t.Error("no kill came amid the changes")
	}
}

// onlyUpgradeReport requires that exactly one of the last runs reports an upgrade.
func (s *site) onlyUpgradeReport() *runs.UpgradeReport {
	reports := decode[struct{ Runs []runs.Report }](s.run(exitOK, "status", "--json")).Runs
	reports = slices.DeleteFunc(reports, func(report runs.Report) bool { return report.Upgrade == nil })
	if len(reports) != 1 {
		s.t.Fatalf("%d runs report the upgrade", len(reports))
	}
	return reports[0].Upgrade
}

// revertTo gives the archive the documents of its sample again, which is far quicker than making its indices anew.
func (s *site) revertTo(stored sample) {
	var bulk strings.Builder
	s.archive.Count(s.archive.Prefix + "-*") // refreshes them
	present := s.archive.Do("GET", s.archive.Prefix+"-*/_search?size=1000&_source=false", "")
	for _, hit := range gjson.GetBytes(present, "hits.hits").Array() {
		fmt.Fprintf(&bulk, "{\"delete\": %s}\n", hit.Get("{_index,_id}").Raw)
	}
	for _, index := range stored.Indices {
		for id, source := range index.Documents {
			fmt.Fprintf(&bulk, "{\"create\": {\"_index\": %q, \"_id\": %q}}\n%s\n", index.Name, id, source)
		}
	}
	if answer := s.archive.Do("POST", "_bulk?refresh=true", bulk.String()); gjson.GetBytes(answer, "errors").Bool() {
		s.t.Fatalf("%.1000s", answer)
	}
}

// startWatchingWrites starts a command, and calls beforeWrite for each of its writes to the archive. The server applies
// the write whatever has become of the process.
func (s *site) startWatchingWrites(args []string, beforeWrite func(*process, testbed.Message)) *process {
	var p *process
	started := make(chan struct{})
	const pageHits = 20
	url := testbed.SearchFaultProxy(s.t, s.archive.URL, pageHits, func(message testbed.Message) testbed.Fault {
		if message == testbed.Bulk || message == testbed.Save {
			<-started
			beforeWrite(p, message)
		}
		return testbed.NoFault
	})
	p = s.withEnv("COLDGRAPH_ELASTICSEARCH_URL", url).start(args...)
	close(started)
	return p
}

// killAtWrite kills a command at its n-th write of these sorts. It may have fewer, since it renews its lease by the
// clock.
func (s *site) killAtWrite(args []string, n int64, sorts ...testbed.Message) {
	var writes atomic.Int64
	p := s.startWatchingWrites(args, func(p *process, message testbed.Message) {
		if slices.Contains(sorts, message) && writes.Add(1) == n {
			p.kill()
		}
	})
	if p.wait() != exitKilled {
		p.expect(exitOK)
	}
}

func TestUpgradeLeavesADamagedEntityAlone(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, storySettings)
	for _, index := range s.loadSample(mistakenSample).Indices {
		for id, source := range index.Documents {
			if strings.Contains(source, `"night":2`) {
				altered := strings.Replace(source, `"night":2`, `"night":9`, 1)
				s.archive.Do("PUT", index.Name+"/_doc/"+id+"?refresh=true", altered)
			}
		}
	}
	report := decode[runs.Report](s.run(exitOK, upgradeCommand(s.useSource(rebuiltSource(t)))...))
	want := mendedInStory
	want.Parted.Nodes -= 2 // the carts
	want.Undecided++
	requireUpgrade(t, report.Upgrade, want)
	s.run(exitFailed, "verify").says("Damaged documents of what was deleted from the source: 1")
}
