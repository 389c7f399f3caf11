package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func newSnapshotShowCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "show NAME",
		Short: "Show a snapshot, with its link and password",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runSnapshotShow(command.Context(), p, args[0])
		},
	}
}

func runSnapshotShow(ctx context.Context, p *program, name string) error {
	return withSnapshotClient(ctx, p, func(client *snapshotClient) error {
		client.reconcile(ctx)
		snap, err := client.service.Get(ctx, name)
		if err != nil {
			return err
		}
		return client.print(snap)
	})
}
