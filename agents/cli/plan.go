package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/job"
	"github.com/coldgraph/coldgraph/archival/plan"
	"github.com/coldgraph/coldgraph/archival/runs"
)

type planOptions struct {
	jobFlags
}

func newPlanCommand(p *program) *cobra.Command {
	var options planOptions
	command := &cobra.Command{
		Use:     "plan",
		Short:   "Show what `archive --delete` would do; writes nothing anywhere",
		Example: "  coldgraph plan --older-than 2y",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runPlan(command.Context(), p, options)
		},
	}
	options.register(command)
	return command
}

func runPlan(ctx context.Context, p *program, options planOptions) error {
	archiveJob, servers, err := openJob(ctx, p, options.jobFlags)
	if err != nil {
		return err
	}
	defer servers.Close()
	planned, err := makePlan(ctx, p, archiveJob)
	if err != nil {
		return err
	}
	if err := p.printResult(planned, func(w io.Writer) { render.Plan(w, planned, archiveJob.Zone) }); err != nil {
		return err
	}
	unreadable := runs.EntityCounts{Nodes: planned.Nodes.Unreadable, Relationships: planned.Relationships.Unreadable}
	if unreadable.Total() > 0 {
		return incompletef("the time of %s cannot be read; the plan gives examples", unreadable.Brief())
	}
	return nil
}

func makePlan(ctx context.Context, p *program, archiveJob job.Job) (*plan.Plan, error) {
	stopProgress := p.console.showProgress(archiveJob.Meter.Read)
	defer stopProgress()
	return archiveJob.Plan(ctx)
}
