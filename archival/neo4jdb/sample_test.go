package neo4jdb

import (
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestASampleOfRelationshipsIsSpread(t *testing.T) {
	const (
		size = 4000
		want = 200
	)
	source := testbed.Neo4j(t)
	// Ids are used again in any order, so the relationships are numbered by the ids of their start nodes.
	source.Run("CREATE (:Shop) WITH 1 AS one UNWIND range(1, $size) AS i CREATE (:Order)", map[string]any{"size": size})
	source.Run(`MATCH (shop:Shop), (o:Order) WITH shop, o ORDER BY id(o) WITH shop, collect(o) AS orders
		UNWIND range(0, size(orders) - 1) AS i WITH shop, i, orders[i] AS o CREATE (o)-[:AT {i: i}]->(shop)`)
	byQuarter := func(t *testing.T, db *Database) (counts [4]int) {
		t.Helper()
		err := db.Sample(t.Context(), Population{Type: "AT"}, size, want, nil, func(sampled SampledEntity) {
			counts[as[int64](sampled.Properties.Get("i"))*4/size]++
		})
		if err != nil {
			t.Fatal(err)
		}
		return counts
	}
	inBothFormats(t, source, func(t *testing.T, graph *testbed.Graph) {
		db := connectTo(t, graph)
		for _, count := range byQuarter(t, db) {
			if count < want/8 || count > want/2 {
				t.Errorf("a quarter has %d of %d", count, want)
			}
		}

		defer func(usual int64) { sampleReach = usual }(sampleReach)
		sampleReach = size / 4
		if counts := byQuarter(t, db); counts[3] < want/4 {
			t.Errorf("the sample of a very large type misses its last start nodes: %v", counts)
		}
	})
}
