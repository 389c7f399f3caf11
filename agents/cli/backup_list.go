package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
)

func newBackupListCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the archive's backups, newest first",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runBackupList(command.Context(), p)
		},
	}
}

func runBackupList(ctx context.Context, p *program) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	backups, err := app.BackupKeeper(archive, settings).List(ctx)
	if err != nil {
		return err
	}
	return p.printResult(backups, func(w io.Writer) {
		render.BackupList(w, archive.Names(), settings.Backup.Repository, backups, settings.Zone())
	})
}
