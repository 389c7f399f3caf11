package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/verify"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const shopSettings = "archive: {max_delete_percent: 100, rules: [{label: Order, time: at}], keys: {Order: [number], Customer: [name]}}"

// fillShop makes 24 orders, one on the tenth of each month of 2020 and 2021, all by one customer.
func fillShop(source *testbed.Graph) {
	source.Run(`CREATE (c:Customer {name: 'Ann'}) WITH c UNWIND range(0, 23) AS i
		CREATE (:Order {number: i, note: 'as ordered', at: date('2020-01-10') + duration({months: i})})-[:BY {line: i}]->(c)`)
}

// A victim is a stored document that a test damages.
type victim struct {
	s            *site
	path, source string
}

// victim returns the first document of an index that holds a text.
func (s *site) victim(index, text string) victim {
	s.t.Helper()
	index = s.archive.Prefix + "-" + index
	s.archive.Count(index)
	for _, hit := range gjson.GetBytes(s.archive.Do("GET", index+"/_search?size=1000&sort=_seq_no", ""), "hits.hits").Array() {
		if source := hit.Get("_source").Raw; strings.Contains(source, text) {
			return victim{s, index + "/_doc/" + hit.Get("_id").Str, source}
		}
	}
	s.t.Fatalf("no document of %s holds %s", index, text)
	return victim{}
}

func (v victim) replace(old, with string) {
	v.s.archive.Do("PUT", v.path, strings.Replace(v.source, old, with, 1))
}
func (v victim) remove()  { v.s.archive.Do("DELETE", v.path, "") }
func (v victim) putBack() { v.replace("", "") }

// verify requires the exit code and exactly these findings, each as "problem count", and returns the first.
func (s *site) verify(code int, want ...string) *verify.Finding {
	s.t.Helper()
	p := s.run(code, "verify", "--json")
	result, got := decode[verify.Result](p), []string(nil)
	for _, finding := range result.Findings {
		got = append(got, fmt.Sprint(finding.Problem, " ", finding.Count))
	}
	if !slices.Equal(got, want) || result.Sound != (code == 0) {
		s.t.Fatalf("verify found %q, want %q:\n%s", got, want, &p.stdout)
	}
	return append(result.Findings, nil)[0]
}

func TestVerifyFindsDamage(t *testing.T) {
	s := newSite(t, shopSettings)
	s.run(2, "verify").says("no index has the prefix")
	var purge, later runs.Report
	t.Run("archive", func(t *testing.T) {
		fillShop(s.use(testbed.Neo4j(t)))
		purge = decode[runs.Report](s.run(0, "archive", "--before", "2021", "--delete", "--yes", "--json"))
		later = decode[runs.Report](s.run(0, "archive", "--before", "2022", "--json"))
	})
	s.run(0, "verify").says("Read back 49 documents", "2 runs", "No fault was found")
	names := func(f *verify.Finding, run runs.Report, from, to string) {
		t.Helper()
		if got := fmt.Sprint(f.Runs, f.From.Format(" 2006-01-02 "), f.To.Format("2006-01-02")); got != fmt.Sprintf("[%s] %s %s", run.Run, from, to) {
			t.Errorf("%s names %s, want %s from %s to %s", f.Problem, got, run.Run, from, to)
		}
	}

	deleted, copied := s.victim("node-order", `"number":2}`), s.victim("node-order", `"number":14}`)
	deleted.replace("as ordered", "forged")
	names(s.verify(1, "purged_damaged 1"), purge, "2020-03-10", "2020-03-11")
	t.Log(&s.run(1, "verify").says("FAULT", "10 Mar 2020", purge.Run.String(), deleted.path, "backup").stdout)
	deleted.remove()
	names(s.verify(1, "purged_missing 1", "missing 1", "missing_end 1"), purge, "2020-03-01", "2020-04-01")
	deleted.putBack()

	copied.replace(`"time":1`, `"time":2`)
	names(s.verify(1, "altered 1"), later, "2021-03-10", "2021-03-11")
	copied.replace(`"stamp":"`, `"stamp":"?`)
	names(s.verify(1, "unreadable 1", "missing_end 1"), later, "2021-03-10", "2021-03-11")
	copied.putBack()

	link := s.victim("rel-by", `"line":20}`)
	link.remove()
	names(s.verify(1, "missing 1"), later, "2021-09-01", "2021-10-01")
	s.run(1, "verify", "--sample", "0.001%").says("a sample of", "missing", "1 Sep 2021 to 30 Sep 2021")
	link.putBack()

	hub := s.victim("context", "Ann")
	hub.remove()
	s.verify(1, "missing 1", "missing_end 24")
	if lines := strings.Count(s.run(1, "verify").stdout.String(), "Such as"); lines > 6 {
		t.Errorf("verify shows %d examples", lines)
	}
	hub.putBack()

	receipt := s.victim("receipts", "nodes")
	receipt.replace(`"nodes":["`, `"nodes":["?`)
	s.verify(1, "receipts 24")
	receipt.remove()
	s.run(1, "verify").says("deleted 12 nodes and 12 relationships, and its receipts list 0 and 0")
	receipt.putBack()
	report := s.victim("state", `"run":"`+later.Run.String())
	report.remove()
	s.archive.Count(s.archive.Prefix + "-state")
	s.verify(0, "unreported 24")
	report.putBack()
	s.archive.Count(s.archive.Prefix + "-state")
	s.verify(0)

	links, alias := s.archive.Prefix+"-rel-by", s.archive.Prefix+"-rels"
	s.archive.Do("DELETE", links+"/_alias/"+alias, "")
	s.run(1, "verify").says("no alias of the archive leads", ": 24", links)
	s.archive.Do("PUT", links+"/_alias/"+alias, "")
	s.archive.Do("POST", links+"/_close", "")
	s.verify(1, "unavailable_index 24")
	s.archive.Do("DELETE", links, "")
	if lost := s.verify(1, "deleted_index 24", "purged_missing 12"); lost.RunCount != 2 || lost.From.Year() != 2020 || lost.To.Year() != 2022 {
		t.Errorf("the deleted index: %+v", lost)
	}
	// An index that may lie on no node is red. The cluster is shared, so it goes again at once.
	s.archive.Do("PUT", links+"?wait_for_active_shards=0", `{"settings": {"index.routing.allocation.require._name": "nowhere"}}`)
	s.verify(1, "unavailable_index 24")
	s.archive.Do("DELETE", links, "")

	for _, bad := range []string{"", "0", "101%", "NaN", "half"} {
		s.run(2, "verify", "--sample", bad).says("--sample", "as in 5%")
	}
}

func TestVerifyComesCleanAgain(t *testing.T) {
	s := newSite(t, shopSettings)
	source := s.use(testbed.Neo4j(t))
	fillShop(source)
	archive := func(more ...string) { s.run(0, append([]string{"archive", "--before", "2021"}, more...)...) }
	archive()

	// A later run mends nothing if the source has lost it too.
	link := s.victim("rel-by", `"line":3}`)
	link.remove()
	source.Run("MATCH ()-[r {line: 3}]->() DELETE r")
	archive()
	s.verify(1, "missing 1")
	link.putBack()

	s.archive.Do("DELETE", s.archive.Prefix+"-node-order", "")
	s.verify(1, "deleted_index 12", "missing_end 12")
	archive()
	s.verify(0, "recopied 12")
	// The copies that made up for the first loss do not hide a second.
	again := s.victim("node-order", `"number":4}`)
	again.remove()
	s.verify(1, "missing 13", "missing_end 1")
	again.putBack()

	s.victim("node-order", `"number":1}`).replace("as ordered", "forged")
	s.victim("node-order", `"number":2}`).replace(`"stamp":"`, `"stamp":"?`)
	s.verify(1, "altered 1", "unreadable 1", "missing_end 1", "recopied 12")
	archive("--delete", "--yes")
	s.verify(0, "superseded 1", "replaced 1", "recopied 12")
}

func TestVerifyBesideARun(t *testing.T) {
	s := newSite(t, "archive: {before: 2021, batch_size: 100, max_rate: 1500, max_delete_percent: 100, rules: [{label: Order, time: at}]}")
	t.Run("archive", func(t *testing.T) {
		s.use(testbed.Neo4j(t)).Run("UNWIND range(1, 1000) AS i CREATE (:Order {at: date('2020-01-10')})-[:BY]->(:Customer {number: i})")
		run, links := s.start("archive", "--delete", "--yes"), s.archive.Prefix+"-rel-by"
		eventually(t, "the run writes", func() bool { return slices.Contains(s.archive.Indices(), links) })
		for running := true; running; {
			select {
			case <-run.ended:
				running = false
			default:
			}
			s.archive.Count(links) // relationships show before their ends
			s.verify(0)
		}
		run.expect(0)
	})
	for _, percent := range []string{"10", "10%"} {
		result := decode[verify.Result](s.run(0, "verify", "--sample", percent, "--json"))
		if result.Documents != 3000 || result.Checked < 297 || result.Checked > 303 {
			t.Errorf("--sample %s read %d of %d documents", percent, result.Checked, result.Documents)
		}
	}
}
