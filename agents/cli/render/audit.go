package render

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
)

// maxDetailLength keeps an entry to a line or two. The JSON has all of it.
const maxDetailLength = 200

// AccessLog writes a row for each entry. The limit is the most entries that were asked for.
func AccessLog(w io.Writer, entries []audit.Entry, limit int, zone *time.Location) {
	if len(entries) == 0 {
		Line(w, "The access log has no such entries.")
		return
	}
	var table Table
	table.AddRow("Time", "User", "Via", "Action", "Outcome", "Snapshot", "Detail")
	for _, entry := range entries {
		table.AddRow(entry.At.In(zone).Format(time.DateTime), entry.User, entry.Via, entry.Action, entry.Outcome,
			entry.Snapshot, oneLine(cmp.Or(entry.Query, entry.Detail)))
	}
	table.Print(w)
	if len(entries) == limit {
		Line(w, "\nFor older entries, add --before %s.", entries[limit-1].Cursor())
	}
}

func oneLine(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxDetailLength {
		return string(line[:maxDetailLength]) + "…"
	}
	return string(line)
}
