package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/backup"
)

type backupRestoreOptions struct {
	name string
	yes  bool
}

func newBackupRestoreCommand(p *program) *cobra.Command {
	var options backupRestoreOptions
	command := &cobra.Command{
		Use:   "restore [NAME]",
		Short: "Bring the whole archive back from a backup, by default the newest",
		Long: "Brings the whole archive back into a cluster that does not have it, settles with the source what\n" +
			"was purged after that backup, and verifies it. " +
			"It puts no data back into Neo4j; `coldgraph restore` does.\n\n" +
			"Stop it at any moment: the same command resumes.",
		Example: "  coldgraph backup restore\n" +
			"  coldgraph backup restore coldgraph-backup-20240331t020000z-after-purge --yes",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && args[0] == "" {
				return usagef("the name of the backup is empty; leave it out for the newest")
			}
			if len(args) > 0 {
				options.name = args[0]
			}
			return runBackupRestore(command.Context(), p, options)
		},
	}
	command.Flags().BoolVar(&options.yes, "yes", false, "do not ask first")
	return command
}

func runBackupRestore(ctx context.Context, p *program, options backupRestoreOptions) error {
	if !options.yes && !p.console.canAsk() {
		return usagef("`backup restore` asks first, and this is no terminal; " +
			"look at `coldgraph backup list`, and then add --yes")
	}
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	restore := app.BackupRestore(archive, settings, options.name)
	if !options.yes {
		if err := confirmBackupRestore(ctx, p, &restore, settings.Zone()); err != nil {
			return err
		}
	}

	stopProgress := p.console.showProgress(restore.Meter.Read)
	result, err := restore.Run(ctx)
	// The restored files may have what an erasure has just removed again. To clear them takes a backup, which must not
	// become the newest while the user may still choose another.
	if err == nil && result.Verification.Sound && result.Unsettled == "" {
		app.FinishRemovals(ctx, settings, archive, restore.Meter)
	}
	stopProgress()
	if err != nil {
		return err
	}
	// Only now is there an archive to take the entry.
	noteEnded(ctx, archive, audit.RestoreBackup, result.Backup, nil)
	printErr := p.printResult(result, func(w io.Writer) { render.BackupRestored(w, archive.Names(), result) })
	switch {
	case !result.Verification.Sound:
		return fmt.Errorf("the archive %s is back, and is not whole; to try another backup, delete its indices first",
			archive.Names())
	case result.Unsettled != "":
		return incompletef("the archive is back, but not settled with the source; mend that, and run this again")
	}
	return printErr
}

// confirmBackupRestore asks, and holds the restore to the backup that the question named.
func confirmBackupRestore(ctx context.Context, p *program, restore *backup.Restore, zone *time.Location) error {
	planned, err := restore.Plan(ctx)
	if err != nil {
		return err
	}
	restore.Name = planned.Backup
	p.console.show(func(w io.Writer) { render.BackupRestorePlan(w, planned, zone) })
	question := fmt.Sprintf("Bring back the archive %s?", restore.Keeper.Archive.Names())
	return p.console.confirm(ctx, question, "nothing was restored")
}
