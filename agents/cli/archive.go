package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival"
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
		if err := a.confirmDeletion(ctx, job); err != nil {
			return err
		}
	}
	stop := a.watch(job.Meter.Read)
	report, err := job.Run(ctx)
	stop()
	if report == nil {
		return err
	}
	printErr := a.result(report, func(w io.Writer) {
		if report.Run != 0 {
			describeReport(w, report, job.Zone)
			adviseAfter(w, report)
		}
	})
	if left := report.Incomplete(); err == nil && left > 0 {
		err = incompletef("the run is finished, but left %s in the source that it could not handle; its report names them", cell(left))
	}
	return cmp.Or(err, printErr)
}

// confirmDeletion shows the plan and asks, also where a guard will refuse: the run that follows is judged afresh.
func (a *app) confirmDeletion(ctx context.Context, job archival.Job) error {
	plan, err := a.makePlan(ctx, job)
	if err != nil {
		return err
	}
	var text strings.Builder
	describePlan(&text, plan, job.Zone)
	a.console.printf("%s\n", &text)
	if plan.Nodes.Due+plan.Relationships.Due == 0 || plan.Guards[0].Refusal() != nil {
		return nil
	}
	question := "Copy these, and delete them from " + plain(job.Source.Name) + "?"
	if plan.Refusal() != nil {
		question = "A guard refuses this deletion, so the run will only copy. Go on?"
	}
	yes, err := a.console.confirm(ctx, question)
	if err == nil && !yes {
		return errors.New("not confirmed; nothing was copied or deleted")
	}
	return err
}

func adviseAfter(w io.Writer, report *archival.Report) {
	switch due := report.Nodes.Due + report.Relationships.Due; {
	case report.Nodes.Deleted+report.Relationships.Deleted > 0:
		say(w, "\nNeo4j's files do not shrink: new data reuses the space. To get the disk back, rebuild the store with\n"+
			"`neo4j-admin database copy` (Enterprise) or an export and import; the next run then asks for --new-store.\n"+
			"To undo this run: coldgraph restore --run %s", report.Run)
	case due > 0 && !report.Delete && report.State == archival.Finished:
		say(w, "\nThe source is unchanged. `coldgraph plan` shows what --delete would do.")
	}
}
