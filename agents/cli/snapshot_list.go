package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
)

func newSnapshotListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the snapshots, without their passwords",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runSnapshotList(command.Context(), p)
		},
	}
}

func runSnapshotList(ctx context.Context, p *program) error {
	return withSnapshotClient(ctx, p, func(client *snapshotClient) error {
		client.reconcile(ctx)
		snapshots, err := client.service.List(ctx)
		if err != nil {
			return err
		}
		return p.printResult(snapshots, func(w io.Writer) { render.SnapshotList(w, snapshots, client.service.Zone) })
	})
}
