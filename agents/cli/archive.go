package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/job"
)

type archiveOptions struct {
	jobFlags
	delete bool
	yes    bool
}

func newArchiveCommand(p *program) *cobra.Command {
	var options archiveOptions
	command := &cobra.Command{
		Use:   "archive",
		Short: "Copy what is due into the archive and, with --delete, delete it from the source",
		Long: "Copies every due node, with its relationships, their neighbours and the context, into the archive. " +
			"With --delete it\n" +
			"then reads each back, and deletes from the source only what still equals its copy.\n\n" +
			"Stop it at any moment: the same command resumes.",
		Example: "  coldgraph archive --before 2023\n" +
			"  coldgraph archive --older-than 2y --delete --max-duration 4h",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runArchive(command.Context(), p, options)
		},
	}
	options.register(command)
	flags := command.Flags()
	flags.BoolVar(&options.delete, "delete", false, "delete from the source what is proven to be in the archive")
	flags.BoolVar(&options.yes, "yes", false, "do not ask before deleting; lifts no guard")
	return command
}

func runArchive(ctx context.Context, p *program, options archiveOptions) error {
	mustAsk := options.delete && !options.yes
	if mustAsk && !p.console.canAsk() {
		return usagef("--delete asks first, and this is no terminal; look at `coldgraph plan`, and then add --yes")
	}
	archiveJob, servers, err := openJob(ctx, p, options.jobFlags)
	if err != nil {
		return err
	}
	defer servers.Close()
	archiveJob.Delete = options.delete
	if mustAsk {
		if err := confirmDeletion(ctx, p, &archiveJob); err != nil {
			return err
		}
	}

	stopProgress := p.console.showProgress(archiveJob.Meter.Read)
	report, runErr := archiveJob.Run(ctx)
	stopProgress()
	if report == nil {
		return runErr
	}

	if runErr == nil {
		// The report is worth printing even if the source has gone away since. It then names entities by their ids.
		_ = archiveJob.DescribeProblems(ctx, report)
	}
	// A run that failed has a report too, of how far it came.
	printErr := p.printResult(report, func(w io.Writer) { render.ArchiveResult(w, report, archiveJob.Zone) })
	if runErr != nil {
		return runErr
	}
	if report.Incomplete() > 0 {
		return incompletef("the run is finished, but left something that needs a look; its report says what")
	}
	return printErr
}

// confirmDeletion shows the plan and asks. It fails if the answer is no, and then not even the copy may run.
//
// The job keeps Delete only if a person agreed to a deletion. A guard that refuses in the plan might pass after the
// copy, and the run must not then delete what nobody agreed to.
func confirmDeletion(ctx context.Context, p *program, archiveJob *job.Job) error {
	planned, err := makePlan(ctx, p, *archiveJob)
	if err != nil {
		return err
	}
	p.console.show(func(w io.Writer) { render.Plan(w, planned, archiveJob.Zone) })
	archiveJob.Delete = false
	archiveJob.Refused = planned.Refusal()

	const ifDeclined = "nothing was copied or deleted"
	nothingToDo := planned.Nodes.Due+planned.Relationships.Due == 0 && !planned.Unfinished
	if nothingToDo || planned.RefusesCopy() {
		return nil // There is nothing to agree to.
	}
	if archiveJob.Refused != nil {
		return p.console.confirm(ctx, "A guard refuses this deletion, so the run will only copy. Go on?", ifDeclined)
	}
	question := fmt.Sprintf("Copy what is due, and delete %s from the database %s?",
		planned.Deleted(),
		render.Escape(archiveJob.Source.Name))
	if planned.Copies.Repository == "" {
		question = render.Copies(planned.Copies) + "\n" + question
	}
	if err := p.console.confirm(ctx, question, ifDeclined); err != nil {
		return err
	}
	archiveJob.Delete = true
	return nil
}
