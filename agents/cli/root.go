package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func newRootCommand(p *program) *cobra.Command {
	root := &cobra.Command{
		Use:   "coldgraph",
		Short: "Move old Neo4j data into Elasticsearch, and bring any time range back",
		Long: "coldgraph moves old nodes and relationships from Neo4j into Elasticsearch, " +
			"deletes them only once the copy\n" +
			"is proven, and brings any time range back as a Neo4j container that expires.\n\n" +
			"Begin with `coldgraph init`, then `coldgraph doctor` and `coldgraph plan`.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra makes these two checks only after this hook, too late to tell their errors from a command's own.
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			p.argsAccepted = err == nil
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&p.configPath, "config", "", "settings `file` (default $COLDGRAPH_CONFIG, then ./coldgraph.yaml)")
	flags.BoolVar(&p.json, "json", false, "print the result as one JSON value")

	cobra.EnableCommandSorting = false // Help lists the commands in the order below.
	addGroup(root, "Set up:",
		newInitCommand(p),
		newDoctorCommand(p),
		newInsightsCommand(p),
	)
	addGroup(root, "Archive:",
		newPlanCommand(p),
		newArchiveCommand(p),
		newStatusCommand(p),
		newVerifyCommand(p),
		newFindCommand(p),
	)
	addGroup(root, "Bring back:",
		newSnapshotCommand(p),
		newExportCommand(p),
		newRestoreCommand(p),
	)
	addGroup(root, "Keep and remove:",
		newBackupCommand(p),
		newEraseCommand(p),
		newExpireCommand(p),
		newLegalHoldCommand(p),
		newAuditCommand(p),
	)
	addGroup(root, "Run unattended:",
		newServeCommand(p),
		newAgentCommand(p),
		newUICommand(p),
	)
	root.AddCommand(newVersionCommand(p))
	return root
}

// addGroup adds commands that help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// newParentCommand returns a command that only has subcommands.
func newParentCommand(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:                        use,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		RunE:                       runParent,
	}
	command.AddCommand(subcommands...)
	return command
}

// runParent refuses a misspelt subcommand, which cobra would answer with help and success.
func runParent(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return command.Help()
	}
	unknown := args[0]
	if similar := command.SuggestionsFor(unknown); len(similar) > 0 {
		return usagef("unknown command %q; did you mean `%s %s`?", unknown, command.CommandPath(), similar[0])
	}
	return usagef("unknown command %q; see `%s --help`", unknown, command.CommandPath())
}
