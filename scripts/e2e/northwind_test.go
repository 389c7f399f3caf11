package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// addEmployees makes nodes of the employees that the dump has only as numbers on its orders, in two levels of managers.
const addEmployees = `MATCH (o:Order) MERGE (e:Employee {employeeID: toInteger(o.employeeID)}) CREATE (e)-[:SOLD]->(o)
	WITH collect(DISTINCT e) AS employees UNWIND employees AS e UNWIND employees AS manager
	WITH e, manager WHERE e <> manager AND manager.employeeID = CASE WHEN e.employeeID IN [6, 7, 9] THEN 5 ELSE 2 END
	CREATE (e)-[:REPORTS_TO]->(manager)`

func TestNorthwindsSnapshotGivesTheRevenueOfTheSource(t *testing.T) {
	testbed.SkipUnlessLong(t)
	// Each pattern leads from an order o, or from its product p, to what the revenue is grouped by.
	groupings := []struct{ pattern, group string }{
		{"(o)<-[:PURCHASED]-(g:Customer)", "g.companyName"},
		{"(p)-[:PART_OF]->(g:Category)", "g.categoryName"},
		{"(p)<-[:SUPPLIES]-(g:Supplier)", "g.companyName"},
		{"(o)<-[:SOLD]-(:Employee)-[:REPORTS_TO]->(g:Employee)", "g.employeeID"},
	}
	// The sums are of integers, which no order of adding changes.
	const revenue = "sum(toInteger(round(100 * toFloat(line.unitPrice))) * toInteger(line.quantity))"
	revenues := func(graph *testbed.Graph, condition string) map[string][]map[string]any {
		revenues := map[string][]map[string]any{}
		for _, by := range groupings {
			revenues[by.pattern] = graph.Run("MATCH (o:Order)-[line:ORDERS]->(p:Product), " + by.pattern + condition +
				" RETURN " + by.group + " AS name, " + revenue + " AS cents ORDER BY name")
			if len(revenues[by.pattern]) < 2 {
				t.Errorf("the revenue by %s is %v", by.pattern, revenues[by.pattern])
			}
		}
		return revenues
	}

	s := newSite(t, northwindSettings)
	source := s.useSource(testbed.Northwind(t))
	source.Run(addEmployees)
	want := revenues(source, " WHERE o.orderDate STARTS WITH '1997'")
	s.purge()
	s.enableSnapshots(1)
	shown := s.snapshot(snapshot.Active, "create", "y1997", "--from", "1997", "--to", "1997")
	served := testbed.Connect(t, shown.BoltURL, shown.Password)
	if diff := cmp.Diff(want, revenues(served, "")); diff != "" {
		t.Errorf("the snapshot's revenue differs from the source's:\n%.3000s", diff)
	}
}
