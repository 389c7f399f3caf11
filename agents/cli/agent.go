package cli

import (
	"github.com/spf13/cobra"
)

func newAgentCommand(p *program) *cobra.Command {
	return newParentCommand("agent", "Run one agent: the archival agent on its schedule, or the transfer agent",
		newAgentArchivalCommand(p),
		newAgentTransferCommand(p),
		newAgentHealthCommand(p),
	)
}
