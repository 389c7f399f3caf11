package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/progress"
)

func newBackupCreateCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "create",
		Short: "Back the archive up now, and delete the backups that are too old",
		Long: "Takes a backup of the whole archive in backup.repository, and then deletes those that are older than\n" +
			"backup.keep_for. It takes the archive's lease, and needs no source. Runs take their own backups.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runBackupCreate(command.Context(), p)
		},
	}
}

func runBackupCreate(ctx context.Context, p *program) error {
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()

	meter := &progress.Meter{}
	stopProgress := p.console.showProgress(meter.Read)
	keeper := app.BackupKeeper(archive, settings)
	taken, err := keeper.Create(ctx, backup.OnRequest, settings.Archive.Lease.Duration(), meter)
	stopProgress()
	if taken == nil {
		return err
	}
	printErr := p.printResult(taken, func(w io.Writer) {
		render.Line(w, "The archive %s is backed up as %s, in the repository %s.",
			archive.Names(), taken.Name, settings.Backup.Repository)
	})
	if err != nil {
		return incompletef("%w", err)
	}
	return printErr
}
