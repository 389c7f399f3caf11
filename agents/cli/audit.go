package cli

import (
	"context"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func newAuditCommand(p *program) *cobra.Command {
	var filter audit.Filter
	command := &cobra.Command{
		Use:   "audit",
		Short: "Show the access log: who has logged in, looked at archived data, or changed something",
		Long:  "Shows the newest entries of the access log first. A query is kept without its literals and parameters.",
		Example: "  coldgraph audit --since 7d --user ann\n" +
			"  coldgraph audit --snapshot q1_2020 --action query --json",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runAudit(command.Context(), p, filter)
		},
	}
	flags := command.Flags()
	flags.StringVar(&filter.Since, "since", "", "only what is younger than this `age`, such as 7d")
	flags.StringVar(&filter.Before, "before", "", "only what is older than this `date` or time")
	flags.StringVar(&filter.User, "user", "", "only what this `user` did")
	flags.StringVar(&filter.Snapshot, "snapshot", "", "only what concerns the snapshot of this `name`")
	flags.StringVar(&filter.Action, "action", "", "only this `action`, such as login, query or export")
	flags.StringVar(&filter.Limit, "limit", "",
		"show at most this `number` of entries (default "+strconv.Itoa(audit.DefaultLimit)+")")
	return command
}

func runAudit(ctx context.Context, p *program, filter audit.Filter) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	query, err := filter.Parse(settings.Zone())
	if err != nil {
		return blameFlag(usererror.From(err))
	}
	entries, err := audit.Read(ctx, archive, query)
	if err != nil {
		return err
	}
	return p.printResult(entries, func(w io.Writer) { render.AccessLog(w, entries, query.Limit, settings.Zone()) })
}
