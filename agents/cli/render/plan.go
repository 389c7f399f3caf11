package render

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/plan"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

// Plan writes what a run that deletes would do, and what each guard says to it.
func Plan(w io.Writer, planned *plan.Plan, zone *time.Location) {
	due := runs.EntityCounts{Nodes: planned.Nodes.Due, Relationships: planned.Relationships.Due}
	Line(w, "Due before %s: %s.", when.Describe(planned.Cutoff, zone), due)
	switch {
	case due.Total() == 0:
	case planned.Refusal() != nil:
		Line(w, "A guard refuses the purge; see below. Otherwise it would delete %s.", planned.Deleted())
	default:
		Line(w, "A purge would copy them, and delete %s.", planned.Deleted())
	}
	if planned.Deleted().Total() > 0 {
		Line(w, "%s", Copies(planned.Copies))
	}
	if planned.Unfinished {
		Line(w, "It would first finish an earlier purge, "+
			"which has left hidden nodes or a node without some of its relationships.")
	}
	BlankLine(w)
	planTable(w, planned, zone)
	keptReasons(w, "Due, but would be kept in the source:", planned.KeptCounts)
	exemptions(w, planned.Exempt())
	problemExamples(w, planned.Problems)
	sideEffects(w, "The nodes that stay would lose these relationships:", planned.SideEffects)
	contextTable(w, "Context, which is copied too and never deleted:", planned.Context, planned.LeaveOut)
	if neighbours := planned.ContextNodes - planned.Context.Nodes; neighbours > 0 {
		Line(w, "\nAlso copied, as the ends of due relationships, though neither due nor context: %s.",
			words.Counted(neighbours, "node"))
	}
	denseNodes(w, planned)
	contextWarnings(w, planned)
	guards(w, planned)
}

func planTable(w io.Writer, planned *plan.Plan, zone *time.Location) {
	var table Table
	table.AddRow("", "Due", "Deleted", "Kept", "Not due", "Unreadable", "Oldest", "Newest", "Time stored as")
	for _, row := range breakdown(planned.Nodes, planned.Labels, planned.Relationships, planned.Types) {
		counts := row.value
		timeForms := strings.Join(sortedKeys(counts.Forms), ", ")
		table.AddRow(row.name, counts.Due, counts.Deleted, counts.Kept, counts.NotDue, counts.Unreadable,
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
	Line(w, "\nOf the due nodes and their neighbours, these have the most relationships:")
	for _, node := range planned.DenseNodes {
		dueState := "not due"
		if node.Due {
			dueState = "due"
		}
		Line(w, "  %s, %s: %s", node.Description, dueState, words.Counted(node.Degree, "relationship"))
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
			"so an edited one may be archived twice. Add a key for %s under archive.keys.",
			format.LabelName(label), words.Counted(planned.Keyless[label], "node"), cmp.Or(label, `"*"`))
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
