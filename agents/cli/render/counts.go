package render

import (
	"io"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A countColumn is a column in the table of a run's counts.
type countColumn struct {
	title string
	count func(runs.Counts) int64
}

var (
	dueColumn           = countColumn{"Due", func(c runs.Counts) int64 { return c.Due }}
	writtenColumn       = countColumn{"Written", func(c runs.Counts) int64 { return c.Written }}
	unchangedColumn     = countColumn{"Unchanged", func(c runs.Counts) int64 { return c.Unchanged }}
	expiredColumn       = countColumn{"Expired", func(c runs.Counts) int64 { return c.Expired }}
	notArchivableColumn = countColumn{"Not archivable", func(c runs.Counts) int64 { return c.NotArchivable }}
	unreadableColumn    = countColumn{"Unreadable", func(c runs.Counts) int64 { return c.Unreadable }}
	deletedColumn       = countColumn{"Deleted", func(c runs.Counts) int64 { return c.Deleted }}
	keptColumn          = countColumn{"Kept", func(c runs.Counts) int64 { return c.Kept }}
	vanishedColumn      = countColumn{"Vanished", func(c runs.Counts) int64 { return c.Vanished }}
	putBackColumn       = countColumn{"Put back", func(c runs.Counts) int64 { return c.PutBack }}

	// readColumn is dueColumn for an import, which counts the old documents that it could read as due.
	readColumn = countColumn{"Read", dueColumn.count}
)

// countTable writes a run's counts by label and type: the leading columns, and then those of optionalColumns.
func countTable(w io.Writer, report *runs.Report, leading ...countColumn) {
	columns := slices.Concat(leading, optionalColumns(report))
	heading := []any{""}
	for _, column := range columns {
		heading = append(heading, column.title)
	}
	var table Table
	table.AddRow(heading...)
	for _, row := range breakdown(report.Nodes, report.Labels, report.Relationships, report.Types) {
		cells := []any{row.name}
		for _, column := range columns {
			cells = append(cells, column.count(row.value))
		}
		table.AddRow(cells...)
	}
	table.Print(w)
}

// optionalColumns returns the columns that count something in this report. A run that deletes always shows what it
// deleted and kept.
func optionalColumns(report *runs.Report) []countColumn {
	var columns []countColumn
	add := func(column countColumn, evenIfZero bool) {
		if evenIfZero || column.count(report.Nodes)+column.count(report.Relationships) > 0 {
			columns = append(columns, column)
		}
	}
	add(expiredColumn, false)
	add(notArchivableColumn, false)
	add(unreadableColumn, false)
	add(deletedColumn, report.Delete)
	add(keptColumn, report.Delete)
	add(vanishedColumn, false)
	add(putBackColumn, false)
	return columns
}

// contextTable writes the context by label and type, if there is any, and what the settings leave out of it.
func contextTable(w io.Writer, title string, counts runs.ContextCounts, leaveOut []string) {
	if counts.Total() > 0 {
		Line(w, "\n%s\n", title)
		var table Table
		add := func(title string, total int64, byName map[string]int64) {
			table.AddRow(title, total)
			for _, name := range sortedKeys(byName) {
				table.AddRow("  "+format.LabelName(name), byName[name])
			}
		}
		add("Nodes", counts.Nodes, counts.Labels)
		add("Relationships", counts.Relationships, counts.Types)
		table.Print(w)
	}
	if len(leaveOut) > 0 {
		Line(w, "\nLeft out of the context by archive.leave_out: %s.", strings.Join(leaveOut, ", "))
	}
}

// A breakdownRow is a row of a table by label and type.
type breakdownRow[T any] struct {
	name  string
	value T
}

// breakdown lists all nodes with each label indented below, and then all relationships with each type.
func breakdown[T any](nodes T, labels map[string]*T, relationships T, types map[string]*T) []breakdownRow[T] {
	var rows []breakdownRow[T]
	add := func(title string, total T, byName map[string]*T) {
		rows = append(rows, breakdownRow[T]{title, total})
		for _, name := range sortedKeys(byName) {
			rows = append(rows, breakdownRow[T]{"  " + format.LabelName(name), *byName[name]})
		}
	}
	add("Nodes", nodes, labels)
	add("Relationships", relationships, types)
	return rows
}
