package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// The Enterprise edition and Aura give relationships ids from 2^60 on, which a float cannot hold.
func TestRelationshipIDsOfTheBlockFormat(t *testing.T) {
	s := newSite(t, "ui: {token: the-token}\n"+
		"archive: {before: 2023, max_delete_percent: 100, rules: [{label: Order, time: at}, {type: PAID, time: at}]}")
	source := s.useSource(testbed.Neo4j(t).WithBlockIDs())
	source.Run(`CREATE (a:Customer {name: 'a'}), (b:Customer {name: 'b'}),
		(a)-[:PAID {at: 'soon'}]->(b), (b)-[:PAID {at: 'soon'}]->(a)
		FOREACH (i IN range(1, 20) | CREATE (a)-[:PAID {at: date('2020-01-01'), i: i}]->(b),
			(:Order {number: i, at: date('2020-01-01')})-[:BY]->(a))`)
	original := source.Fingerprint()
	// Of two start nodes, one at least has an id that a float would round away.
	var unreadable []string
	for _, row := range source.Run("MATCH ()-[r:PAID {at: 'soon'}]->() RETURN toString(id(r)) AS id") {
		id, _ := row["id"].(string)
		unreadable = append(unreadable, id)
		if number, _ := strconv.ParseInt(id, 10, 64); number < testbed.FirstBlockID {
			t.Fatalf("%s is no id of the block format", id)
		}
	}

	s.run(exitIncomplete, "plan").says(unreadable...)
	purge := s.run(exitIncomplete, "archive", "--delete", "--yes", "--json")
	for _, id := range unreadable {
		if got := gjson.Get(purge.stdout.String(), `problems.#(id_text=="`+id+`").id`).Raw; got != id {
			t.Errorf("the report gives %q for %s:\n%s", got, id, &purge.stdout)
		}
	}
	report := decode[runs.Report](purge)
	if report.Nodes.Deleted != 20 || report.Relationships.Deleted != 40 {
		t.Fatalf("deleted %+v and %+v", report.Nodes, report.Relationships)
	}
	s.verify(exitOK)

	address := s.reserveUIPort()
	s.start("ui")
	awaitHTTPStatus(t, address+"/healthz", "", http.StatusOK)
	_, page := httpGet(address+"/runs/"+report.Run.String(), "the-token")
	for _, id := range unreadable {
		if !strings.Contains(page, "(Neo4j id "+id) {
			t.Errorf("the run's page does not name %s", id)
		}
	}

	s.restore(exitOK, 20, 40, "--all", "--hold", "0")
	requireGraph(t, source, original)
	s.restore(exitOK, 0, 0, "--all", "--hold", "0")

	source.Wipe()
	s.setEnv("COLDGRAPH_INTO_PASSWORD", source.Password)
	s.run(exitOK, "restore", "--all", "--yes", "--into", source.URL)
	requireCount(t, source, "()-->()", 40)
}
