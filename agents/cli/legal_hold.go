package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/config"
)

func newLegalHoldCommand(p *program) *cobra.Command {
	return newParentCommand("legal-hold", "Keep a subject or a range from being erased or expiring",
		newLegalHoldAddCommand(p),
		newLegalHoldListCommand(p),
		newLegalHoldReleaseCommand(p),
	)
}

// backUpHolds takes a backup, since a restore takes the holds from the newest. The change stands even if that fails.
func backUpHolds(ctx context.Context, settings *config.Config, archive archival.Archive) {
	keeper := app.BackupKeeper(archive, settings)
	if !keeper.IsOn() {
		return
	}
	if _, err := keeper.Create(ctx, backup.AfterHold, settings.Archive.Lease.Duration(), nil); err != nil {
		slog.Warn("no backup has this change until the next run ends", "error", err)
	}
}
