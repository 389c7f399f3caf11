package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/legalhold"
)

func newLegalHoldReleaseCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "release NAME",
		Short: "End a legal hold; the next expiry takes what it has spared",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runLegalHoldRelease(command.Context(), p, args[0])
		},
	}
}

func runLegalHoldRelease(ctx context.Context, p *program, name string) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	hold, err := legalhold.Release(ctx, archive, name, app.Operator())
	if err != nil {
		return err
	}
	noteEnded(ctx, archive, audit.Release, hold.Name, nil)
	backUpHolds(ctx, settings, archive)
	return p.printResult(hold, func(w io.Writer) { render.Line(w, "The legal hold %s is released.", hold.Name) })
}
