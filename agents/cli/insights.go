package cli

import (
	"github.com/spf13/cobra"
)

// newInsightsCommand is the only way into agents/insights. To drop the support for Insights, delete that folder, the
// files insights*.go here, and the line in newRootCommand that calls this.
func newInsightsCommand(p *program) *cobra.Command {
	return newParentCommand("insights", "Take over from the Data Archival agents of Cognizant Insights",
		newInsightsConvertCommand(p),
		newInsightsImportCommand(p),
	)
}
