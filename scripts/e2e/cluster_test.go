package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAClusterLosesANode(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const events = 6000
	nodes := testbed.StartElasticsearchCluster(t, 3)
	masterName := strings.TrimSpace(string(nodes[0].Do(http.MethodGet, "_cat/master?h=node&format=txt", "")))
	at := slices.IndexFunc(nodes, func(n testbed.SearchNode) bool { return n.Container == masterName })
	nodes[0], nodes[at] = nodes[at], nodes[0]
	master, survivor := nodes[0], nodes[1]

	s := newSite(t, `{elasticsearch: {shards: 3},
archive: {before: 2021, max_delete_percent: 100, batch_size: 250, rules: [{label: Event, time: at}]}}`)
	s.archive = survivor.Archive
	s.useDocker()
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", master.URL+","+survivor.URL+","+nodes[2].URL)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_PREFIX", s.archive.Prefix)
	s.setEnv("COLDGRAPH_ARCHIVE_LEASE", "") // the default
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`CREATE (h:Hub {uuid: 'h'}) WITH h UNWIND range(1, $events) AS i
		CREATE (:Event {at: 1577836800 + 5000 * i})-[:AT {n: i}]->(h)`,
		map[string]any{"events": events})
	original := source.Fingerprint()
	index := s.archive.Prefix + "-node-event"

	early := decode[runs.Report](s.run(exitOK, "archive", "--before", "2020-03", "--json")).Nodes.Written
	survivor.Await("wait_for_status=green&wait_for_no_relocating_shards=true&wait_for_no_initializing_shards=true")
	s.expectEveryCheck("Elasticsearch/health ok green", "Elasticsearch/replicas ok second copy")
	if stored := s.archive.Count(index); stored != early {
		t.Fatalf("%d of %d events are stored", stored, early)
	}
	copies := gjson.ParseBytes(survivor.Do(http.MethodGet, "_cat/shards/"+s.archive.Prefix+"-*?format=json", ""))
	servers := map[string]bool{}
	shards := copies.Get(`#(index=="` + index + `")#`).Array()
	for _, shard := range shards {
		servers[shard.Get("node").Str] = true
		if shard.Get("docs").Int() < early/5 {
			t.Errorf("of %d events, this copy has too few: %s", early, shard)
		}
	}
	primaries := len(copies.Get(`#(prirep=="p")#`).Array())
	replicas := len(copies.Get(`#(prirep=="r")#`).Array())
	if len(servers) != 3 || primaries != replicas || len(shards) != 6 {
		t.Errorf("the label is on %d nodes, and %d shards have %d replicas:\n%s",
			len(servers), primaries, replicas, copies)
	}

	run := s.withEnv("COLDGRAPH_ARCHIVE_MAX_RATE", "1000").start("archive", "--delete", "--yes", "--json")
	var copied int64
	run.awaitLog("the copy is under way", func(string) bool {
		copied = s.archive.Count(index)
		return copied > early
	})
	s.dockerCLI("kill", master.Container)
	if run.hasEnded() {
		t.Fatal("the run ended before the master was killed")
	}
	report := decode[runs.Report](run.expect(exitOK))
	t.Logf("the master was killed with %d of %d events copied:\n%s", copied, events, &run.stderr)
	if report.Nodes.Deleted != events || report.Relationships.Deleted != events || s.archive.Count(index) != events {
		t.Errorf("%+v and %+v, with %d documents", report.Nodes, report.Relationships, s.archive.Count(index))
	}

	// The first URL stays dead.
	s.verify(exitOK)
	s.restore(exitOK, events, events, "--all")
	requireGraph(t, source, original)
	survivor.Await("wait_for_nodes=2")
}
