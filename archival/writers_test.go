package archival

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// The writers aim just ahead of the purge. Each write has a token of its own, which must turn up somewhere.
func TestNoAcknowledgedWriteIsLost(t *testing.T) {
	events := testbed.Scale(400, 6000)
	r := newRig(t, "batch_size: 100, "+eventRule)
	r.do("CREATE CONSTRAINT FOR (e:Event) REQUIRE e.uuid IS UNIQUE",
		fmt.Sprintf("CREATE (h:Hub {name: 'h'}) WITH h UNWIND range(1, %d) AS i CREATE (:Event {name: 'e' + i, uuid: i, at: OLD})-[:ON]->(h)", events))
	var tried atomic.Int64
	var over atomic.Bool
	var writers sync.WaitGroup
	acknowledged := make([][]string, 2)
	write := func(writer int, cypher string) {
		random := rand.New(rand.NewPCG(uint64(writer), 1))
		for !over.Load() {
			front, _ := r.Try("MATCH (e:Event) WHERE e.at IS NOT NULL WITH e ORDER BY id(e) LIMIT 150 RETURN e.uuid AS uuid")
			for range min(len(front), 5) {
				token := fmt.Sprintf("<%d>", tried.Add(1))
				rows, err := r.Try(cypher, map[string]any{"uuid": front[random.IntN(len(front))]["uuid"], "token": token})
				if err == nil && len(rows) > 0 {
					acknowledged[writer] = append(acknowledged[writer], token)
				}
				time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
			}
		}
	}
	r.at(stepPurge, func() {
		writers.Go(func() {
			write(0, "MERGE (e:Event {uuid: $uuid}) SET e.name = 'e' + $uuid, e.v = coalesce(e.v, '') + $token RETURN 1")
		})
		writers.Go(func() {
			write(1, "MATCH (e:Event {uuid: $uuid}) CREATE (:Note {name: 'note'})-[:ABOUT {v: $token}]->(e) RETURN 1")
		})
	})
	defer writers.Wait()
	defer over.Store(true)
	report := r.purge()
	over.Store(true)
	writers.Wait()

	everywhere := strings.Join(append(r.live(), r.archived()...), " ")
	all := slices.Concat(acknowledged...)
	lost := slices.DeleteFunc(slices.Clone(all), func(token string) bool { return strings.Contains(everywhere, token) })
	t.Logf("%d writes tried, %d acknowledged, %d lost; %+v; kept %v", tried.Load(), len(all), len(lost), report.Nodes, report.KeptReasons)
	if len(lost) > 0 || len(all) == 0 || report.Nodes.Deleted == 0 {
		t.Errorf("lost: %v", lost)
	}
}

func TestAHubOfHalfAMillion(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const links = 500_000
	r := rigOn(t, testbed.StartNeo4j(t, map[string]string{"NEO4J_db_memory_transaction_max": "64m", "NEO4J_server_jvm_additional": "-XX:+UseG1GC"}), eventRule)
	r.do("CREATE (:Event {name: 'hub', at: OLD})", "UNWIND range(1, 1000) AS i CREATE (:Leaf {name: 'leaf', uuid: i})",
		fmt.Sprintf(`MATCH (hub:Event), (leaf:Leaf) CALL { WITH hub, leaf UNWIND range(1, %d) AS i CREATE (hub)-[:T {v: i}]->(leaf) } IN TRANSACTIONS OF 20 ROWS`, links/1000))
	process := r.command(eventRule, "archive", "--delete", "--yes")
	if printed, err := process.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	archived, err := r.job.Archive.Count(t.Context(), format.Link, elastic.And())
	r.check(err)
	equal(t, "nodes left, and relationships archived", []int64{r.Int("MATCH (n) RETURN count(n)"), archived}, []int64{1000, links})
	t.Logf("the process used %+v", process.ProcessState.SysUsage())
}
