package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/config"
)

// intoPasswordVariable holds the password for the database of --into.
const intoPasswordVariable = "COLDGRAPH_INTO_PASSWORD"

type restoreOptions struct {
	sourceFlags
	selection      rangeFlags
	run            string
	dryRun         bool
	yes            bool
	hold           string
	includeDeleted bool
	into           config.Neo4j

	// given reports whether a flag was on the command line, even if empty.
	given func(flag string) bool
}

func newRestoreCommand(p *program) *cobra.Command {
	var options restoreOptions
	command := &cobra.Command{
		Use:   "restore --from DATE --to DATE",
		Short: "Put a time range, or what one run deleted, back into the source",
		Long: "Puts archived nodes and relationships back into the source, attached to the nodes that stayed. " +
			"It never changes\n" +
			"a live node, and skips what is there already. With --into it loads an empty database instead.\n\n" +
			"Stop it at any moment: the same command adds the rest.",
		Example: "  coldgraph restore --from 2020-Q1 --to 2020-Q1 --dry-run\n" +
			"  coldgraph restore --run 20240331T020000Z\n" +
			"  " + intoPasswordVariable + "=… coldgraph restore --all --into bolt://scratch:7687",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runRestore(command.Context(), p, options)
		},
	}
	options.register(command)
	return command
}

func (o *restoreOptions) register(command *cobra.Command) {
	o.sourceFlags.register(command)
	o.selection.register(command)
	flags := command.Flags()
	o.given = flags.Changed
	flags.StringVar(&o.run, "run", "", "what this `run` deleted, in place of a range")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show what would be restored, and write nothing")
	flags.BoolVar(&o.yes, "yes", false, "do not ask before writing")
	flags.StringVar(&o.hold, "hold", "30d", "the purge spares what is restored for this `age`; 0 for no hold")
	flags.BoolVar(&o.includeDeleted, "include-deleted", false,
		"also what the application itself deleted after it was copied")
	flags.StringVar(&o.into.URL, "into", "",
		"load the empty database at this `URL` instead; its password is $"+intoPasswordVariable)
	flags.StringVar(&o.into.User, "into-user", "neo4j", "the `user` for --into")
	flags.StringVar(&o.into.Database, "into-database", "", "the `database` for --into (default the server's)")
	flags.StringVar(&o.into.CAFile, "into-ca-file", "", "`file` of the authority that signed the certificate of --into")
	for _, flag := range []string{"from", "to", "all", "label", "type"} {
		command.MarkFlagsMutuallyExclusive("run", flag)
	}
	for _, flag := range []string{"hold", "include-deleted", "new-store", "rewound"} {
		command.MarkFlagsMutuallyExclusive("into", flag)
	}
}

func runRestore(ctx context.Context, p *program, options restoreOptions) error {
	settings, err := p.loadSettings()
	if err != nil {
		return err
	}
	request, err := parseRestoreRequest(options, settings)
	if err != nil {
		return err
	}
	mustAsk := !options.yes && !options.dryRun
	if mustAsk && !p.console.canAsk() {
		return usagef("restore asks first, and this is no terminal; look at it with --dry-run, and then add --yes")
	}

	archive, err := app.OpenArchive(ctx, settings.Elasticsearch)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := request.lookUp(ctx, archive); err != nil {
		return err
	}
	target, err := app.OpenSource(ctx, settings.Neo4j)
	if err != nil {
		return err
	}
	defer target.Close()
	servers := app.Servers{Source: target, Archive: archive}

	if mustAsk {
		if err := confirmRestore(ctx, p, request, servers); err != nil {
			return err
		}
	}
	result, runErr := request.run(ctx, p.console, servers, options.dryRun)
	if result == nil {
		return runErr
	}

	// A restore that failed has a result too, of how far it came.
	printErr := p.printResult(result, func(w io.Writer) { render.Restore(w, result, settings.Zone()) })
	if runErr != nil {
		return runErr
	}
	if conflicts := result.InConflict(); conflicts.Total() > 0 {
		return incompletef("conflicts keep %s in the archive; mend their causes, and run the same command again",
			conflicts.Brief())
	}
	return printErr
}

// confirmRestore shows a dry run and asks. It fails if the answer is no.
func confirmRestore(ctx context.Context, p *program, request *restoreRequest, servers app.Servers) error {
	const dryRun = true
	preview, err := request.run(ctx, p.console, servers, dryRun)
	if err != nil {
		return err
	}
	p.console.show(func(w io.Writer) { render.Restore(w, preview, request.settings.Zone()) })
	question := "Write this to the database " + render.Escape(servers.Source.Name) + "?"
	return p.console.confirm(ctx, question, "nothing was restored")
}
