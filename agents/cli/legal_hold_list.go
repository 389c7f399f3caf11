package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/legalhold"
)

func newLegalHoldListCommand(p *program) *cobra.Command {
	var released bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the legal holds in force",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runLegalHoldList(command.Context(), p, released)
		},
	}
	command.Flags().BoolVar(&released, "released", false, "also those that have ended")
	return command
}

func runLegalHoldList(ctx context.Context, p *program, released bool) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	holds, err := legalhold.Load(ctx, archive)
	if err != nil {
		return err
	}
	if !released || len(holds) == 0 {
		holds = holds.InForce() // That is never nil, so the JSON has [].
	}
	return p.printResult(holds, func(w io.Writer) { render.LegalHolds(w, holds, settings.Zone()) })
}
