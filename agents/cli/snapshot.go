package cli

import (
	"github.com/spf13/cobra"
)

func newSnapshotCommand(p *program) *cobra.Command {
	return newParentCommand("snapshot", "Serve a time range as a read-only Neo4j container that expires",
		newSnapshotCreateCommand(p),
		newSnapshotListCommand(p),
		newSnapshotShowCommand(p),
		newSnapshotExtendCommand(p),
		newSnapshotRebuildCommand(p),
		newSnapshotTerminateCommand(p),
	)
}
