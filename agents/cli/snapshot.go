package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func (a *app) snapshotCommand() *cobra.Command {
	return parent("snapshot", "Serve a time range as a read-only Neo4j container that expires",
		a.snapshotCreateCommand(), a.snapshotListCommand(), a.snapshotShowCommand(),
		a.snapshotExtendCommand(), a.snapshotRebuildCommand(), a.snapshotTerminateCommand())
}

// namedSnapshotCommand is a command about one snapshot.
func (a *app) namedSnapshotCommand(verb, short string, run func(ctx context.Context, d snapshotDesk, name string) error) *cobra.Command {
	return &cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), RunE: func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		return a.withSnapshots(ctx, func(d snapshotDesk) error { return run(ctx, d, args[0]) })
	}}
}

// waitFlags say how a command waits for a build.
type waitFlags struct {
	noWait  bool
	maxWait string
}

func (f *waitFlags) add(command *cobra.Command) {
	command.Flags().BoolVar(&f.noWait, "no-wait", false, "only queue the request, for an agent or for serve to build")
	command.Flags().StringVar(&f.maxWait, "max-wait", "10min", "give up after waiting this `age` for an agent or a free port")
}

// build stores a request, and follows it unless told not to.
func (f *waitFlags) build(ctx context.Context, d snapshotDesk, request func() (snapshot.Snapshot, error)) error {
	maxWait, err := when.ParseAge(f.maxWait)
	if err != nil {
		return usagef("--max-wait: %w", err)
	}
	snap, err := request()
	switch {
	case err != nil:
		return err
	case f.noWait:
		return d.printSnapshot(snap)
	case snap.Status == snapshot.Active:
		d.tidy(ctx) // its container may have been lost since
	}
	return d.awaitBuild(ctx, snap.Name, max(maxWait.Duration(), 3*time.Second))
}

func (a *app) snapshotCreateCommand() *cobra.Command {
	var selection rangeFlags
	var wait waitFlags
	var retain string
	command := a.namedSnapshotCommand("create", "Build a snapshot, and print its link and password", func(ctx context.Context, d snapshotDesk, name string) error {
		return wait.build(ctx, d, func() (snapshot.Snapshot, error) {
			return d.Create(ctx, snapshot.Request{
				Name: name, Retain: retain, From: selection.From, To: selection.To, All: selection.All,
				Labels: selection.Labels, Types: selection.Types, Neighbors: selection.Neighbors,
			})
		})
	})
	command.Example = "  coldgraph snapshot create q1_2020 --from 2020-Q1 --to 2020-Q1 --retain 3d"
	selection.add(command)
	selection.addNeighbors(command)
	command.Flags().StringVar(&retain, "retain", "", "keep it for this `age` once it is active (default "+snapshot.DefaultRetain+")")
	wait.add(command)
	return command
}

func (a *app) snapshotListCommand() *cobra.Command {
	return &cobra.Command{Use: "list", Short: "List the snapshots, without their passwords", Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return a.withSnapshots(ctx, func(d snapshotDesk) error {
			d.tidy(ctx)
			snapshots, err := d.List(ctx)
			if err != nil {
				return err
			}
			return d.printSnapshots(snapshots)
		})
	}}
}

func (a *app) snapshotShowCommand() *cobra.Command {
	return a.namedSnapshotCommand("show", "Show a snapshot, with its link and password", func(ctx context.Context, d snapshotDesk, name string) error {
		d.tidy(ctx)
		snap, err := d.Get(ctx, name)
		if err != nil {
			return err
		}
		return d.printSnapshot(snap)
	})
}

func (a *app) snapshotExtendCommand() *cobra.Command {
	var retain string
	command := a.namedSnapshotCommand("extend", "Keep a snapshot for longer", func(ctx context.Context, d snapshotDesk, name string) error {
		if _, err := d.Extend(ctx, name, retain); err != nil {
			return err
		}
		return d.awaitChange(ctx, name)
	})
	command.Flags().StringVar(&retain, "retain", "", "keep it for at least this `age` from now (default "+snapshot.DefaultRetain+")")
	return command
}

func (a *app) snapshotRebuildCommand() *cobra.Command {
	var wait waitFlags
	command := a.namedSnapshotCommand("rebuild", "Build a snapshot anew, also one that has ended", func(ctx context.Context, d snapshotDesk, name string) error {
		return wait.build(ctx, d, func() (snapshot.Snapshot, error) { return d.Rebuild(ctx, name) })
	})
	wait.add(command)
	return command
}

func (a *app) snapshotTerminateCommand() *cobra.Command {
	return a.namedSnapshotCommand("terminate", "Remove a snapshot now; the archive keeps its data", func(ctx context.Context, d snapshotDesk, name string) error {
		if _, err := d.Terminate(ctx, name); err != nil {
			return err
		}
		return d.awaitChange(ctx, name)
	})
}
