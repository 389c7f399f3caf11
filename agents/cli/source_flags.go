package cli

import (
	"github.com/spf13/cobra"
)

// sourceFlags confirm that a database is the archive's source, where a guard would doubt it. Plan, archive and restore
// share them.
type sourceFlags struct {
	newStore string
	rewound  bool
}

func (f *sourceFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.newStore, "new-store", "",
		"confirm that the store with this `id` is the archived graph, rebuilt")
	flags.BoolVar(&f.rewound, "rewound", false,
		"confirm that this is the source, though it went back to a backup or lost its _Coldgraph node")
}
