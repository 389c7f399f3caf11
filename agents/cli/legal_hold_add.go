package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

type legalHoldAddOptions struct {
	subject subjectFlags
	period  rangeread.Request
	reason  string
}

func newLegalHoldAddCommand(p *program) *cobra.Command {
	var options legalHoldAddOptions
	command := &cobra.Command{
		Use:   "add NAME --reason TEXT",
		Short: "Put a subject or a range on hold",
		Long: "A hold covers all that an export of its subject or its range needs, also what is archived later. " +
			"`erase` refuses\nsuch data, and `expire` spares it. " +
			"A hold does not wait for a run, and does not stop a purge.",
		Example: "  coldgraph legal-hold add case-117 --subject Customer:id=4711 --along '-OWNS->-SENT->' " +
			"--reason 'court order'\n" +
			"  coldgraph legal-hold add audit-2019 --from 2019 --to 2019 --reason 'tax audit'",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runLegalHoldAdd(command.Context(), p, args[0], options)
		},
	}
	options.subject.register(command)
	registerPeriod(command, &options.period)
	command.Flags().StringVar(&options.reason, "reason", "", "`text` for the record, such as the number of the case")
	_ = command.MarkFlagRequired("reason")
	command.MarkFlagsOneRequired("subject", "from", "to", "all")
	for _, flag := range []string{"from", "to", "all"} {
		command.MarkFlagsMutuallyExclusive("subject", flag)
	}
	return command
}

func runLegalHoldAdd(ctx context.Context, p *program, name string, options legalHoldAddOptions) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	// A hold under a mistyped prefix would protect nothing.
	if err := lifecycle.CheckArchive(ctx, archive); err != nil {
		return err
	}
	hold, err := options.parse(ctx, archive, name, settings.Zone())
	if err != nil {
		return err
	}

	removalHasBegun, err := legalhold.Add(ctx, archive, hold)
	noteEnded(ctx, archive, audit.Hold, hold.Name+", on "+hold.Describe(settings.Zone()), err)
	if err != nil {
		return err
	}
	backUpHolds(ctx, settings, archive)
	printErr := p.printResult(hold, func(w io.Writer) {
		render.Line(w, "The legal hold %s is in force, on %s.", hold.Name, hold.Describe(settings.Zone()))
	})
	if removalHasBegun {
		return incompletef("an erasure or an expiry had begun before, and the hold does not stop that one; " +
			"`coldgraph status` shows it")
	}
	return printErr
}

func (o *legalHoldAddOptions) parse(
	ctx context.Context, archive archival.Archive, name string, zone *time.Location,
) (legalhold.Hold, error) {
	hold := legalhold.Hold{Name: name, By: app.Operator(), Added: time.Now().UTC().Truncate(time.Second)}
	subjects, err := o.subject.request()
	if err != nil {
		return hold, err
	}
	keys := subjects.Keys
	hold.Reason, err = parseReason(o.reason, keys)
	if err != nil {
		return hold, err
	}
	if len(keys) == 0 {
		query, err := o.period.Parse(zone)
		if err != nil {
			return hold, blameFlag(usererror.From(err))
		}
		hold.From = query.From
		hold.To = query.To
		hold.All = query.All
		return hold, nil
	}

	if err := refuseKeyIn("the name", name, keys); err != nil {
		return hold, err
	}
	hold.Selection, err = resolveSubject(ctx, archive, subjects)
	return hold, err
}
