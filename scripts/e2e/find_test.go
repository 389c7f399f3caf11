package e2e

import (
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestFind(t *testing.T) {
	const rules = "archive: {before: 2021, max_delete_percent: 100, " +
		"rules: [{label: Order, time: at}, {label: Invoice, time: at}], keys: "
	s := newSite(t, rules+"{Order: [number], Customer: [name]}}")
	var first, second runs.Report
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		fillShop(source)
		source.Run(`CREATE (:Invoice {day: date('2020-05-01'), paid: true,
				at: datetime('2020-05-01T12:00[Europe/Paris]')}),
			(:Order {number: 9007199254740993, at: date('2020-06-01'), note: 'a\u001b[2J=b'}),
			(:Order {number: '007', at: date('2020-06-01')})`)
		source.Run(`MATCH (o:Order {number: 5}) CREATE (t:Tag {name: 'hub'})
			WITH o, t UNWIND range(1, 2100) AS i CREATE (o)<-[:TAGS]-(t)`)
		s.run(exitOK, "archive")
		source.Run("MATCH (o:Order {number: 1}) SET o.note = 'edited'")
		first = s.purge()
		// The keys are used again, and invoices get one.
		s.configure(rules + "{Order: [number], Customer: [name], Invoice: [day, paid]}}")
		source.Run(`MATCH (c:Customer) CREATE (:Spacer), (:Spacer), (:Spacer) WITH c
			CREATE (:Order {number: 1, at: date('2020-12-24')})-[:FOR]->(c),
				(:Invoice {day: date('2020-05-01'), paid: true, at: date('2020-12-24')})`)
		second = decode[runs.Report](s.run(exitOK, "archive", "--json"))
		s.run(exitOK, "restore", "--from", "2020-03", "--to", "2020-03", "--yes")
	})
	s.setEnv("COLDGRAPH_NEO4J_PASSWORD", "no source is needed")

	order := s.find(2, "Order", "number=1")
	old, reused := order.Nodes[0], order.Nodes[1]
	if order.Scanned || old.DeletedBy != first.Run.String() || len(old.Versions) != 2 ||
		old.Versions[1].Properties["note"] != "edited" || old.Relationships[0].Type != "BY" {
		t.Errorf("the deleted order: %+v", order)
	}
	if reused.DeletedBy != "" || reused.Versions[0].Run != second.Run.String() ||
		reused.RelationshipCount != 1 || reused.Relationships[0].Type != "FOR" {
		t.Errorf("the order that took its key: %+v", reused)
	}
	s.run(exitOK, "find", "--label", "Order", "--key", "number=1").
		says("Node 1 of 2 was deleted from the source by run "+first.Run.String()).
		says(`-[:BY {line: 1}]-> (:Customer {name: "Ann"})`, "dated 10 Feb 2020", `note: "as ordered"`).
		logOutput()

	back := s.find(1, "Order", "number=2").Nodes[0]
	if back.RestoredBy == "" || back.DeletedBy != "" || back.RelationshipCount != 1 {
		t.Errorf("the restored order: %+v", back)
	}
	s.verify(exitOK)
	if customer := s.find(1, "Customer", "name=Ann"); customer.Scanned || customer.Nodes[0].RelationshipCount != 13 {
		t.Errorf("the context node: %+v", customer)
	}
	dense := s.find(1, "Tag", "name=hub")
	if !dense.Scanned || dense.Nodes[0].RelationshipCount != 2100 || len(dense.Nodes[0].Relationships) != 20 {
		t.Errorf("the dense node: %+v", dense)
	}
	beyondFloat := s.find(1, "Order", "number=9007199254740993")
	likeANumber := s.find(1, "Order", "number=007", "at=2020-06-01")
	if beyondFloat.Scanned || likeANumber.Scanned {
		t.Error("a key was found by a scan")
	}
	s.find(0, "Order", "number=9007199254740992")
	s.find(2, "Invoice", "paid=true", "day=2020-05-01") // the first is from before the key
	s.find(1, "Invoice", "at=2020-05-01T10:00:00Z")
	withEscape := s.run(exitOK, "find", "--label", "Order", "--key", "note=a\x1b[2J=b").says("slower")
	if strings.Contains(withEscape.stdout.String(), "\x1b") {
		t.Error("an escape reached the terminal")
	}
	s.run(exitOK, "find", "--label", "Order", "--key", "note=as ordered", "--limit", "2").
		says("Node 2 of 12", "Not shown: 10 nodes")
	s.run(exitFailed, "find", "--label", "Order", "--key", "number=99").says("no Order node with number=99")
	s.run(exitFailed, "find", "--label", "order", "--key", "number=1").says(`did you mean "Order"?`)
	s.run(exitUsage, "find", "--label", "Order", "--key", "1").says("NAME=VALUE")
	s.run(exitUsage, "find", "--label", "Order").says("key")
}
