package e2e

import (
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAHoldOutlastsARebuildOfTheStore(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const held = `CREATE (c:Customer {name: 'Ann'}),
		(:Order {number: 1, at: date('2020-03-01')})-[:BY]->(c),
		(:Order {note: 'no key', at: date('2020-04-01')})-[:BY]->(c)`
	s := newSite(t, orderSettings)
	t.Run("restore", func(t *testing.T) {
		s.useSource(testbed.Neo4j(t)).Run(held)
		s.purge()
		s.restore(exitOK, 2, 2, year(2020)...)
	})

	rebuilt := s.useSource(testbed.StartNeo4j(t, nil))
	rebuilt.Run(held)
	want := rebuilt.Fingerprint()
	rebuilt.Run("CREATE (:Order {number: 2, at: date('2021-03-01')})")
	s.purge("--new-store", storeID(rebuilt))
	requireGraph(t, rebuilt, want)
	s.purge()
	requireGraph(t, rebuilt, want)
}
