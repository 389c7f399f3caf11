package cli

import "github.com/spf13/cobra"

func newBackupCommand(_ *program) *cobra.Command {
	return newParentCommand("backup", "Back the archive up, and bring it back")
}
