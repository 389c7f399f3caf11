package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config/when"
)

func (a *app) planCommand() *cobra.Command {
	var flags jobFlags
	command := &cobra.Command{
		Use:     "plan",
		Short:   "Show what `archive --delete` would do; writes nothing anywhere",
		Example: "  coldgraph plan --older-than 2y",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.runPlan(command, &flags) },
	}
	flags.register(command)
	return command
}

func (a *app) runPlan(command *cobra.Command, flags *jobFlags) error {
	job, servers, err := a.openJob(command, flags)
	if err != nil {
		return err
	}
	defer servers.close()
	plan, err := a.makePlan(command.Context(), job)
	if err != nil {
		return err
	}
	if err := a.result(plan, func(w io.Writer) { describePlan(w, plan, job.Zone) }); err != nil {
		return err
	}
	if unreadable := plan.Nodes.Unreadable + plan.Relationships.Unreadable; unreadable > 0 {
		return incompletef("%s cannot be read; the plan gives examples", counted(unreadable, "time"))
	}
	return nil
}

func (a *app) makePlan(ctx context.Context, job runs.Job) (*runs.Plan, error) {
	defer a.watch(job.Meter.Read)()
	return job.Plan(ctx)
}

func describePlan(w io.Writer, plan *runs.Plan, zone *time.Location) {
	say(w, "Due before %s: %s and %s, with %s as context.\n", when.Describe(plan.Cutoff, zone),
		counted(plan.Nodes.Due, "node"), counted(plan.Relationships.Due, "relationship"), counted(plan.ContextNodes, "far end"))
	rows := [][]any{{"", "Due", "Kept", "Staying", "Unreadable", "Oldest", "Newest", "Time stored as"}}
	names, outlooks := namedRows(plan.Nodes, plan.Labels, plan.Relationships, plan.Types)
	for i, o := range outlooks {
		forms := strings.Join(slices.Sorted(maps.Keys(o.Forms)), ", ")
		rows = append(rows, []any{names[i], o.Due, o.Kept, o.NotDue, o.Unreadable, day(o.Oldest, zone), day(o.Newest, zone), forms})
	}
	table(w, rows)
	if plan.Nodes.Kept > 0 {
		say(w, "\nKept: %s would be copied but not deleted, being linked to newer data. archive.cut_links deletes those too.", counted(plan.Nodes.Kept, "due node"))
	}
	if plan.Unfinished {
		say(w, "\nAn earlier purge has left hidden nodes, or a node without some of its relationships. --delete first finishes that.")
	}
	describeProblems(w, plan.Problems)
	if len(plan.DenseNodes) > 0 {
		say(w, "\nBiggest hubs:")
	}
	for _, hub := range plan.DenseNodes {
		say(w, "  %s node %s, %s: %s", format.LabelName(hub.Label), int(hub.ID), either(hub.Due, "due", "stays"), counted(hub.Degree, "relationship"))
	}
	if len(plan.Keyless) > 0 {
		say(w, "\nFar ends without a key. Each edit of a timeless one is another node in the archive; archive.keys mends that:")
	}
	for _, label := range slices.Sorted(maps.Keys(plan.Keyless)) {
		say(w, "  %s: %s", format.LabelName(label), counted(plan.Keyless[label], "node"))
	}
	say(w, "\nGuards:")
	for _, verdict := range plan.Guards {
		say(w, "  %s %s: %s", verdict.Guard, either(verdict.Passes, "passes", "REFUSES"), verdict.Reason)
	}
}
