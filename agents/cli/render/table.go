package render

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// columnGap is the number of spaces between two columns.
const columnGap = 2

// A Table is rows of cells, printed in aligned columns. Cells are formatted like the arguments of Line. A column that
// holds an int64 is aligned right, together with its heading in the first row. The zero Table is empty.
type Table struct {
	rows [][]any
}

// AddRow adds a row at the bottom.
func (t *Table) AddRow(cells ...any) {
	t.rows = append(t.rows, cells)
}

// Print writes the table, without spaces at the ends of its lines.
func (t *Table) Print(w io.Writer) {
	// A tabwriter aligns all of its columns the same way, so counts are padded on the left beforehand.
	widths := t.countColumnWidths()
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, columnGap, ' ', 0)
	for _, row := range t.rows {
		for column, cell := range row {
			_, _ = fmt.Fprintf(columns, "%*s\t", widths[column], textOf(cell))
		}
		_, _ = fmt.Fprintln(columns)
	}
	_ = columns.Flush()

	for line := range strings.Lines(aligned.String()) {
		_, _ = fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// countColumnWidths returns the width of each column that holds counts, by its position.
func (t *Table) countColumnWidths() map[int]int {
	widths := map[int]int{}
	for _, row := range t.rows {
		for column, cell := range row {
			if _, isCount := cell.(int64); isCount {
				heading := t.rows[0][column]
				widths[column] = max(widths[column], len(textOf(cell)), len(textOf(heading)))
			}
		}
	}
	return widths
}
