// Package cli is the command line. It alone reads the settings and builds the adapters.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/config"
)

// Main runs one command and returns its exit code.
func Main(args []string) int {
	a := &app{out: os.Stdout, console: newConsole(os.Stderr)}
	a.logAs(config.Default().Log) // until there are settings
	root := a.rootCommand()
	root.SetArgs(args)
	ctx := a.interruptible()
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.began {
		err = usagef("%w; see `%s --help`", err, command.CommandPath())
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, errInterrupted) {
		err = fmt.Errorf("%w (%w)", errInterrupted, err)
	}
	return a.exit(err)
}

// The groups in which help lists the commands.
const (
	groupSetup    = "setup"
	groupArchive  = "archive"
	groupRetrieve = "retrieve"
	groupServices = "services"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "coldgraph",
		Short: "Move old Neo4j data into Elasticsearch, and bring any time range back",
		Long: "coldgraph moves old nodes and relationships from Neo4j into Elasticsearch, deletes them only once the copy\n" +
			"is proven, and brings any time range back as a Neo4j container that expires.\n\n" +
			"Begin with `coldgraph init`, then `coldgraph doctor` and `coldgraph plan`.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			a.began = err == nil
			return err
		},
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "settings `file` (default $COLDGRAPH_CONFIG, then ./coldgraph.yaml)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON value")
	cobra.EnableCommandSorting = false
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	group(groupSetup, "Set up:", a.initCommand(), a.doctorCommand(), a.insightsCommand())
	group(groupArchive, "Archive:", a.planCommand(), a.archiveCommand(), a.statusCommand(), a.verifyCommand(), a.findCommand())
	group(groupRetrieve, "Bring back:", a.snapshotCommand(), a.exportCommand(), a.restoreCommand())
	group(groupServices, "Run unattended:", a.serveCommand(), a.agentCommand(), a.uiCommand())
	root.AddCommand(a.versionCommand())
	return root
}

// parent returns a command that only holds others. Cobra would answer a misspelt child with help and success.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, SuggestionsMinimumDistance: 2, RunE: func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return command.Help()
		}
		if near := command.SuggestionsFor(args[0]); len(near) > 0 {
			return usagef("unknown command %q; did you mean `%s %s`?", args[0], command.CommandPath(), near[0])
		}
		return usagef("unknown command %q; see `%s --help`", args[0], command.CommandPath())
	}}
	command.AddCommand(children...)
	return command
}

// interruptible returns a context that the first signal ends. A second one ends the process, which is always safe.
func (a *app) interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		a.console.printf("Stopping; interrupt again to stop at once.\n")
		cancel(errInterrupted)
		<-signals
		os.Exit(exitInterrupted)
	}()
	return ctx
}
