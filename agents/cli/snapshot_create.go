package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

type snapshotCreateOptions struct {
	selection rangeFlags
	retain    string
	wait      waitFlags
}

func newSnapshotCreateCommand(p *program) *cobra.Command {
	var options snapshotCreateOptions
	command := &cobra.Command{
		Use:   "create NAME",
		Short: "Build a snapshot, and print its link and password",
		Example: "  coldgraph snapshot create q1_2020 --from 2020-Q1 --to 2020-Q1 --retain 3d\n" +
			"  coldgraph snapshot create case_17 --subject Customer:id=42 --along '-OWNS->-SENT->'",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runSnapshotCreate(command.Context(), p, args[0], options)
		},
	}
	options.selection.register(command)
	options.selection.registerForReading(command)
	options.wait.register(command)
	command.Flags().StringVar(&options.retain, "retain", "",
		"keep it for this `age` once it is active (default "+snapshot.DefaultRetain+")")
	return command
}

func runSnapshotCreate(ctx context.Context, p *program, name string, options snapshotCreateOptions) error {
	return withSnapshotClient(ctx, p, func(client *snapshotClient) error {
		wait, err := options.wait.parse()
		if err != nil {
			return err
		}
		selection := options.selection.typed()
		snap, err := client.service.Create(ctx, snapshot.Request{
			Name:      name,
			Retain:    options.retain,
			From:      selection.From,
			To:        selection.To,
			All:       selection.All,
			Labels:    selection.Labels,
			Types:     selection.Types,
			Neighbors: selection.Neighbors,
			Context:   selection.Context,
			Subjects:  selection.Subjects,
			Along:     selection.Along,
		})
		if err != nil {
			return err
		}
		return client.followBuild(ctx, snap, wait)
	})
}
