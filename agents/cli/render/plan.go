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
	Line(w, "Due before %s: %s and %s.\n",
		when.Describe(planned.Cutoff, zone),
		words.Counted(planned.Nodes.Due, "node"),
		words.Counted(planned.Relationships.Due, "relationship"))
	planTable(w, planned, zone)
	contextTable(w, "Context, which is copied too and never deleted:", planned.Context, planned.LeaveOut)
	if neighbours := planned.ContextNodes - planned.Context.Nodes; neighbours > 0 {
		Line(w, "\nAlso copied, as neighbours that are neither due nor context: %s.", words.Counted(neighbours, "node"))
	}
	if planned.Nodes.Kept > 0 {
		Line(w, "\nKept: %s would be copied but not deleted, for their relationships to newer data. "+
			"archive.cut_links deletes those too.", words.Counted(planned.Nodes.Kept, "due node"))
	}
	if planned.Unfinished {
		Line(w, "\nAn earlier purge has left hidden nodes, or a node without some of its relationships. "+
			"--delete first finishes that.")
	}
	problemExamples(w, planned.Problems)
	denseNodes(w, planned)
	contextWarnings(w, planned)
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

func contextWarnings(w io.Writer, planned *plan.Plan) {
	if len(planned.Keyless) > 0 || planned.NewlyTimed.Total() > 0 {
		Line(w, "\nWarnings:")
	}
	newlyTimed := func(counts map[string]int64, noun string) {
		for _, name := range sortedKeys(counts) {
			Line(w, "  %s was context in the last run, and a new rule gives %s a time. "+
				"Ranges that are archived from now on hold only those that are dated in them.",
				format.LabelName(name), words.Counted(counts[name], noun))
		}
	}
	newlyTimed(planned.NewlyTimed.Labels, "node")
	newlyTimed(planned.NewlyTimed.Types, "relationship")
	for _, label := range sortedKeys(planned.Keyless) {
		Line(w, "  %s (%s) has no key, and no property that tells its nodes apart, "+
			"so an edited one may be archived twice. Add a key under archive.keys.",
			format.LabelName(label), words.Counted(planned.Keyless[label], "node"))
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
