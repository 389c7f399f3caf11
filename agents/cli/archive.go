package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/runs"
)

type archiveOptions struct {
	jobFlags
	delete, yes bool
}

func (a *app) archiveCommand() *cobra.Command {
	var options archiveOptions
	command := &cobra.Command{
		Use:   "archive",
		Short: "Copy what is due into the archive and, with --delete, delete it from the source",
		Long: "Copies every due node, with its relationships and their far ends, into the archive. With --delete it then reads\n" +
			"each back, and deletes from the source only what still equals its copy.\n\n" +
			"Stop it at any moment: the same command resumes.",
		Example: "  coldgraph archive --before 2023\n  coldgraph archive --older-than 2y --delete --max-duration 4h",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.runArchive(command, &options) },
	}
	options.register(command)
	command.Flags().BoolVar(&options.delete, "delete", false, "delete from the source what is proven to be in the archive")
	command.Flags().BoolVar(&options.yes, "yes", false, "do not ask before deleting; lifts no guard")
	return command
}

func (a *app) runArchive(command *cobra.Command, options *archiveOptions) error {
	ctx, ask := command.Context(), options.delete && !options.yes
	if ask && !a.console.canAsk() {
		return usagef("--delete asks first, and this is no terminal; look at `coldgraph plan`, and then add --yes")
	}
	job, servers, err := a.openJob(command, &options.jobFlags)
	if err != nil {
		return err
	}
	defer servers.close()
	if job.Delete = options.delete; ask {
		plan, err := a.makePlan(ctx, job)
		if err != nil {
			return err
		}
		if job.Delete, err = a.confirmDeletion(ctx, job, plan); err != nil {
			return err
		}
		job.Refused = plan.Refusal()
	}
	stop := a.watch(job.Meter.Read)
	report, err := job.Run(ctx)
	stop()
	if report == nil {
		return err
	}
	printErr := a.result(report, func(w io.Writer) { render.ArchiveResult(w, report, job.Zone) })
	if left := report.Incomplete(); err == nil && left > 0 {
		err = incompletef("the run is finished, but could not handle %s; its report names them", render.Counted(left, "item"))
	}
	return cmp.Or(err, printErr)
}

// confirmDeletion shows the plan and asks. It reports whether the run may delete, and fails if it may not even copy. A
// guard that refuses now might pass after the copy, and nobody would have agreed to that.
func (a *app) confirmDeletion(ctx context.Context, job runs.Job, plan *runs.Plan) (bool, error) {
	a.console.show(func(w io.Writer) { render.Plan(w, plan, job.Zone) })
	if plan.RefusesCopy() || (plan.Nodes.Due+plan.Relationships.Due == 0 && !plan.Unfinished) {
		return false, nil
	}
	question := "Copy these, and delete them from " + render.Escape(job.Source.Name) + "?"
	if plan.Refusal() != nil {
		question = "A guard refuses this deletion, so the run will only copy. Go on?"
	}
	return plan.Refusal() == nil, a.console.confirm(ctx, question, "nothing was copied or deleted")
}
