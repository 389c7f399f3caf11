package ui

import (
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/words"
	"github.com/coldgraph/coldgraph/ui/chart"
)

// A countTable lists labels, or relationship types, largest first. It is the data of the template "count-table".
type countTable struct {
	Title string
	Kind  string // what is counted
	Rows  []countRow
}

type countRow struct {
	Name  string
	Count int64
	Share chart.Percentage // of the largest count, and never too small to see
}

// contextTables returns none for an empty context.
func contextTables(context runs.ContextCounts) []countTable {
	if context.Total() == 0 {
		return nil
	}
	return []countTable{
		{Title: "Context labels", Kind: "Context nodes", Rows: countRows(context.Labels)},
		{Title: "Context types", Kind: "Context relationships", Rows: countRows(context.Types)},
	}
}

func countRows(counts map[string]int64) []countRow {
	names := slices.SortedFunc(maps.Keys(counts), words.LargestFirst(counts))
	var rows []countRow
	for _, name := range names {
		share := 100 * chart.Percentage(counts[name]) / chart.Percentage(max(1, counts[names[0]]))
		rows = append(rows, countRow{Name: name, Count: counts[name], Share: max(1, share)})
	}
	return rows
}

func totalsOf(counts map[string]archival.MonthlyCounts) map[string]int64 {
	totals := make(map[string]int64, len(counts))
	for name, monthly := range counts {
		totals[name] = monthly.Count
	}
	return totals
}
