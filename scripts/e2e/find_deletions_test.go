package e2e

import (
	"fmt"
	"testing"

	"github.com/coldgraph/coldgraph/archival/find"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestWhatTheApplicationDeletedIsFoundAndWarnedOf(t *testing.T) {
	s := newSite(t, shopSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillShop(source)
	source.Run("MATCH (c:Customer) CREATE (c)-[:USES]->(:Device {serial: 'a'})")
	archive := func(before string) format.RunID {
		return decode[runs.Report](s.run(exitOK, "archive", "--before", before, "--json")).Run
	}
	archive("2020-03")
	lastSeenBy := archive("2020-03")
	source.Run("MATCH (o:Order {number: 0}) DETACH DELETE o")
	source.Run("MATCH (:Order {number: 1})-[r]->() DELETE r")
	source.Run("MATCH (d:Device) SET d.serial = 'b'")
	missedBy := archive("2020-03")

	type history struct {
		Removal           *find.Disappearance `json:"deleted_by_application"`
		RelationshipCount int                 `json:"relationship_count"`
	}
	findOne := func(label, key string) history {
		found := s.run(exitOK, "find", "--json", "--label", label, "--key", key)
		return decode[struct{ Nodes []history }](found).Nodes[0]
	}
	want := find.Disappearance{LastSeenBy: lastSeenBy, MissedBy: missedBy, Cause: format.Deleted}
	if deleted := findOne("Order", "number=0"); deleted.Removal == nil || *deleted.Removal != want {
		t.Errorf("the deleted order has %+v, want %+v", deleted.Removal, want)
	}
	if livesOn := findOne("Order", "number=1"); livesOn != (history{}) {
		t.Errorf("the order that lost its relationship: %+v", livesOn)
	}
	s.run(exitOK, "find", "--label", "Order", "--key", "number=0").
		says(fmt.Sprintf("deleted by the application between run %s and run %s", lastSeenBy, missedBy)).
		says(`(:Customer {name: "Ann"}); deleted by the application before run ` + missedBy.String())
	s.run(exitOK, "find", "--label", "Device", "--key", "serial=a").says("or edited so much").logOutput()
	s.verify(exitOK)

	// Only a range that was begun before the edit, and closed after it, has the device twice.
	archive("2020-05")
	s.requirePeriod("2020-01", 1, 2)
	s.requirePeriod("2020-04", 1, 2)
	s.requirePeriod("2020-Q1", 3, 4, "may hold a node twice: the application either replaced 1 Device node")
}
