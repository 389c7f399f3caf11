package job

import (
	"testing"

	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/verify"
)

func TestWhatIsPurgedTwiceByRightPassesVerification(t *testing.T) {
	f := newFixture(t, "keys: {Event: [number]}, "+eventRule)
	f.do(`CREATE (h:Hub {name: 'h'}), (:Event {name: 'put back', number: 1, at: OLD})-[:T]->(h)`)
	f.onceAt(purge.AfterHiding, func() { f.do("MATCH (n {number: 1}) SET n.v = 2") })
	equal(t, "nodes put back", f.purge().Nodes.PutBack, 1)

	f.do(`MATCH (h:Hub) CREATE (:Event {name: 'key taken', number: 2, at: OLD})-[:T]->(h)`)
	f.onceAt(purge.AfterHiding, func() { f.do("MATCH (n {number: 2}) SET n.v = 2 CREATE (:Event {number: 2})") })
	equal(t, "keys taken", f.purge().Incomplete(), 1)

	result, err := verify.Archive(t.Context(), f.job.Archive, 1, nil)
	f.check(err)
	equal(t, "findings", len(result.Findings), 0)
}
