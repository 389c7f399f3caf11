package cli

import (
	"context"

	"github.com/spf13/cobra"
)

type snapshotRebuildOptions struct {
	wait waitFlags
}

func newSnapshotRebuildCommand(p *program) *cobra.Command {
	var options snapshotRebuildOptions
	command := &cobra.Command{
		Use:   "rebuild NAME",
		Short: "Build a snapshot anew, also one that has ended",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runSnapshotRebuild(command.Context(), p, args[0], options)
		},
	}
	options.wait.register(command)
	return command
}

func runSnapshotRebuild(ctx context.Context, p *program, name string, options snapshotRebuildOptions) error {
	return withSnapshotClient(ctx, p, func(client *snapshotClient) error {
		wait, err := options.wait.parse()
		if err != nil {
			return err
		}
		snap, err := client.service.Rebuild(ctx, name)
		if err != nil {
			return err
		}
		return client.followBuild(ctx, snap, wait)
	})
}
