package render

import (
	"io"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/plan"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

// Plan writes what a run that deletes would do, and what each guard says to it.
func Plan(w io.Writer, planned *plan.Plan, zone *time.Location) {
	Line(w, "Due before %s: %s and %s, with %s as context.\n",
		when.Describe(planned.Cutoff, zone),
		words.Counted(planned.Nodes.Due, "node"),
		words.Counted(planned.Relationships.Due, "relationship"),
		words.Counted(planned.ContextNodes, "far end"))
	planTable(w, planned, zone)
	if planned.Nodes.Kept > 0 {
		Line(w, "\nKept: %s would be copied but not deleted, being linked to newer data. "+
			"archive.cut_links deletes those too.", words.Counted(planned.Nodes.Kept, "due node"))
	}
	if planned.Unfinished {
		Line(w, "\nAn earlier purge has left hidden nodes, or a node without some of its relationships. "+
			"--delete first finishes that.")
	}
	problemExamples(w, planned.Problems)
	denseNodes(w, planned)
	neighboursWithoutKey(w, planned)
	guards(w, planned)
}

func planTable(w io.Writer, planned *plan.Plan, zone *time.Location) {
	var table Table
	table.AddRow("", "Due", "Kept", "Staying", "Unreadable", "Oldest", "Newest", "Time stored as")
	for _, row := range breakdown(planned.Nodes, planned.Labels, planned.Relationships, planned.Types) {
		counts := row.value
		timeForms := strings.Join(sortedKeys(counts.Forms), ", ")
		table.AddRow(row.name, counts.Due, counts.Kept, counts.NotDue, counts.Unreadable,
			dateOrBlank(counts.Oldest, zone), dateOrBlank(counts.Newest, zone), timeForms)
	}
	table.Print(w)
}

func dateOrBlank(at time.Time, zone *time.Location) string {
	if at.IsZero() {
		return ""
	}
	return at.In(zone).Format(time.DateOnly)
}

func denseNodes(w io.Writer, planned *plan.Plan) {
	if len(planned.DenseNodes) == 0 {
		return
	}
	Line(w, "\nBiggest hubs:")
	for _, node := range planned.DenseNodes {
		dueState := "stays"
		if node.Due {
			dueState = "due"
		}
		Line(w, "  %s node %s, %s: %s",
			format.LabelName(node.Label), sourceID(node.ID), dueState, words.Counted(node.Degree, "relationship"))
	}
}

func neighboursWithoutKey(w io.Writer, planned *plan.Plan) {
	if len(planned.Keyless) == 0 {
		return
	}
	Line(w, "\nFar ends without a key. Each edit of a timeless one is another node in the archive; "+
		"archive.keys mends that:")
	for _, label := range sortedKeys(planned.Keyless) {
		Line(w, "  %s: %s", format.LabelName(label), words.Counted(planned.Keyless[label], "node"))
	}
}

func guards(w io.Writer, planned *plan.Plan) {
	Line(w, "\nGuards:")
	for _, result := range planned.Guards {
		outcome := "REFUSES"
		if result.Passes {
			outcome = "passes"
		}
		Line(w, "  %s %s: %s", result.Guard, outcome, result.Reason)
	}
}
