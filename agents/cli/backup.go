package cli

import "github.com/spf13/cobra"

func newBackupCommand(p *program) *cobra.Command {
	return newParentCommand("backup", "Back the archive up, and bring it back",
		newBackupCreateCommand(p),
		newBackupListCommand(p),
		newBackupRestoreCommand(p),
	)
}
