package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

type snapshotExtendOptions struct {
	retain string
}

func newSnapshotExtendCommand(p *program) *cobra.Command {
	var options snapshotExtendOptions
	command := &cobra.Command{
		Use:   "extend NAME",
		Short: "Keep a snapshot for longer",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runSnapshotExtend(command.Context(), p, args[0], options)
		},
	}
	command.Flags().StringVar(&options.retain, "retain", "",
		"keep it for at least this `age` from now (default "+snapshot.DefaultRetain+")")
	return command
}

func runSnapshotExtend(ctx context.Context, p *program, name string, options snapshotExtendOptions) error {
	return withSnapshotClient(ctx, p, func(client *snapshotClient) error {
		if _, err := client.service.Extend(ctx, name, options.retain); err != nil {
			return err
		}
		return client.followChange(ctx, name)
	})
}
