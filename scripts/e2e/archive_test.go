package e2e

import (
	"slices"
	"testing"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestArchiveNorthwind(t *testing.T) {
	s := newSite(t, "archive: {rules: [{label: Order, time: orderDate}]}")
	source := s.useSource(testbed.Northwind(t))
	original := source.Fingerprint()

	s.run(exitOK, "plan", "--before", "1998").
		says("560 nodes and 2,024 relationships", "REFUSES", "--max-delete-percent 68", "ISO 8601 text").
		logOutput()
	if indices := s.archive.Indices(); len(indices) > 0 {
		t.Errorf("plan created %v", indices)
	}
	first := decode[runs.Report](s.run(exitOK, "archive", "--before", "1998", "--json"))
	if first.Nodes.Written != 560 || first.Relationships.Written != 2024 {
		t.Errorf("the first run wrote %+v and %+v", first.Nodes, first.Relationships)
	}
	s.run(exitUsage, "archive", "--before", "1998", "--delete").says("--yes")
	overLimit := s.run(exitRefused, "archive", "--before", "1998", "--delete", "--yes", "--json").
		says("--max-delete-percent 68")
	refused := decode[runs.Report](overLimit)
	if refused.Nodes != (runs.Counts{Due: 560, Unchanged: 560}) ||
		refused.Relationships != (runs.Counts{Due: 2024, Unchanged: 2024}) ||
		refused.ContextNodes != 0 {
		t.Errorf("the second run: %+v", refused)
	}
	if got := len(source.Fingerprint()); got != len(original) {
		t.Fatalf("a refused run left %d of %d entities", got, len(original))
	}

	s.run(exitOK, "archive", "--before", "1998", "--delete", "--yes", "--max-delete-percent", "70").
		says("do not shrink").logOutput()
	after := source.Fingerprint()
	for _, line := range after {
		if !slices.Contains(original, line) {
			t.Errorf("the purge changed what stays: %s", line)
		}
	}
	if orders := source.Int("MATCH (o:Order) RETURN count(o)"); orders != 270 || len(after) != len(original)-560-2024 {
		t.Errorf("%d orders and %d of %d entities are left", orders, len(after), len(original))
	}
	s.run(exitOK, "status").says("560 nodes, 2,024 relationships", first.Run.String()).logOutput()
	s.run(exitOK, "status", "--run", refused.Run.String()).says("refused", "1,464 of the 2,155 ORDERS relationships")
	s.run(exitOK, "archive", "--before", "1998", "--delete", "--yes").says("Nothing was due")
}
