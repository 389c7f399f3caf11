package e2e

import (
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestARangeThatIsPartlyArchivedWarns(t *testing.T) {
	s := newSite(t, `
timezone: America/New_York
archive:
  rules:
    - {label: Order, time: at, before: 2021, unless: {state: [open]}, without_labels: [Pinned]}
    - {label: Click, time: at, before: 2022}`)
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`UNWIND range(0, 23) AS i WITH i, date('2020-01-01') + duration({months: i}) AS day
		CREATE (:Order {at: day}), (:Order {at: day, state: 'open'}), (:Order:Pinned {at: day}), (:Click {at: day})`)

	s.run(exitOK, "archive", "--label", "Click")
	const exempt = "lacks 12 nodes of its time (Order), which a rule's `unless` or `last_used` keeps"
	s.requirePeriod("2020", 12, 0, "no run has finished copying by the rule for Order", exempt)

	s.run(exitOK, "archive")
	s.requirePeriod("2020", 24, 0, exempt)
	s.requirePeriod("2020-02", 2, 0, "lacks 1 node of its time")
	s.requirePeriod("2020-02-01", 2, 0, "lacks up to 1 node of its time")
	s.exportPeriod(exitOK, "2020", "--subject", "Click:at=2020-02-01").says("its Order nodes, if it has any")
	s.requirePeriod("2021", 12, 0, "by the rule for Order: newer data, from 1 Jan 2021 on")
	s.run(exitOK, "restore", "--from", "2020", "--to", "2022", "--dry-run").
		says("for Order: newer data, from 1 Jan 2021 on", "for Click: newer data, from 1 Jan 2022 on", exempt)
	clicks := s.run(exitOK, "export", "--from", "2020", "--to", "2021", "--label", "Click", "--out", "out", "--json")
	if warnings := decode[struct{ Warnings []string }](clicks).Warnings; len(warnings) > 0 {
		t.Errorf("all clicks are archived, and the export warns %q", warnings)
	}

	// Late data of one month keeps a run busy.
	source.Run("UNWIND range(1, 6000) AS i CREATE (:Click {number: i, at: date('2021-06-15')})")
	source.Run("MATCH (o:Order {state: 'open'}) DELETE o")
	s.stopAmidCopy()
	s.exportPeriod(exitOK, "2021-06", "--label", "Click").says("is unfinished", "`coldgraph archive` finishes it")
	s.requirePeriod("2020", 24, 0, exempt)
	s.run(exitOK, "archive")
	s.requirePeriod("2020", 24, 0)
}
