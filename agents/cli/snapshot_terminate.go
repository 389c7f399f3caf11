package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func newSnapshotTerminateCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "terminate NAME",
		Short: "Remove a snapshot now; the archive keeps its data",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runSnapshotTerminate(command.Context(), p, args[0])
		},
	}
}

func runSnapshotTerminate(ctx context.Context, p *program, name string) error {
	return withSnapshotClient(ctx, p, func(client *snapshotClient) error {
		if _, err := client.service.Terminate(ctx, name); err != nil {
			return err
		}
		return client.followChange(ctx, name)
	})
}
