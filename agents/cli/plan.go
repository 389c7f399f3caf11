package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/runs"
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
	if err := a.result(plan, func(w io.Writer) { render.Plan(w, plan, job.Zone) }); err != nil {
		return err
	}
	if unreadable := plan.Nodes.Unreadable + plan.Relationships.Unreadable; unreadable > 0 {
		return incompletef("%s cannot be read; the plan gives examples", render.Counted(unreadable, "time"))
	}
	return nil
}

func (a *app) makePlan(ctx context.Context, job runs.Job) (*runs.Plan, error) {
	defer a.watch(job.Meter.Read)()
	return job.Plan(ctx)
}
