package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/restore"
)

const intoPassword = "COLDGRAPH_INTO_PASSWORD"

// intoNames are what errors call the settings of the database that --into loads.
var intoNames = config.Names{
	URL:      "--into",
	User:     "--into-user",
	Password: intoPassword,
	Database: "--into-database",
	CAFile:   "--into-ca-file",
}

type restoreOptions struct {
	rangeFlags
	run, hold, newStore                  string
	dryRun, yes, includeDeleted, rewound bool
	into                                 config.Neo4j
	given                                func(flag string) bool
}

func (a *app) restoreCommand() *cobra.Command {
	var o restoreOptions
	command := &cobra.Command{
		Use:   "restore --from DATE --to DATE",
		Short: "Put a time range, or what one run deleted, back into the source",
		Long: "Puts archived nodes and relationships back into the source, attached to the nodes that stayed. It never changes\n" +
			"a live node, and skips what is there already. With --into it loads an empty database instead.\n\n" +
			"Stop it at any moment: the same command adds the rest.",
		Example: "  coldgraph restore --from 2020-Q1 --to 2020-Q1 --dry-run\n  coldgraph restore --run 20240331T020000Z\n" +
			"  " + intoPassword + "=… coldgraph restore --all --into bolt://scratch:7687",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.restore(command.Context(), &o) },
	}
	o.add(command)
	flags := command.Flags()
	o.given = flags.Changed
	flags.StringVar(&o.run, "run", "", "what this `run` deleted, in place of a range")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show what would be restored, and write nothing")
	flags.BoolVar(&o.yes, "yes", false, "do not ask before writing")
	flags.StringVar(&o.hold, "hold", "30d", "the purge spares what is restored for this `age`; 0 for no hold")
	flags.BoolVar(&o.includeDeleted, "include-deleted", false, "also what the application itself deleted after it was copied")
	flags.StringVar(&o.newStore, "new-store", "", "confirm that the store with this `id` is the archived graph, rebuilt")
	flags.BoolVar(&o.rewound, "rewound", false, rewoundUsage)
	flags.StringVar(&o.into.URL, "into", "", "load the empty database at this `URL` instead; its password is $"+intoPassword)
	flags.StringVar(&o.into.User, "into-user", "neo4j", "the `user` for --into")
	flags.StringVar(&o.into.Database, "into-database", "", "the `database` for --into (default the server's)")
	flags.StringVar(&o.into.CAFile, "into-ca-file", "", "`file` of the authority that signed the certificate of --into")
	for _, flag := range []string{"from", "to", "all", "label", "type"} {
		command.MarkFlagsMutuallyExclusive("run", flag)
	}
	for _, flag := range []string{"hold", "include-deleted", "new-store", "rewound"} {
		command.MarkFlagsMutuallyExclusive("into", flag)
	}
	return command
}

func (a *app) restore(ctx context.Context, o *restoreOptions) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	job, err := o.job(settings)
	if err != nil {
		return err
	}
	ask := !o.yes && !o.dryRun
	if ask && !a.console.canAsk() {
		return usagef("restore asks first, and this is no terminal; look at it with --dry-run, and then add --yes")
	}
	var s servers
	if s.archive, err = elastic.Connect(ctx, settings.Elasticsearch); err != nil {
		return err
	}
	defer s.archive.Close()
	warnings, err := findSelection(ctx, s.archive, &job.Selection, settings)
	if err != nil {
		return err
	}
	if s.source, err = neo4jdb.Connect(ctx, settings.Neo4j); err != nil {
		return err
	}
	defer s.source.Close()
	job.Job = s.job(settings)
	job.NewStore, job.Rewound = o.newStore, o.rewound

	if ask {
		if err := a.confirmRestore(ctx, o, job, warnings); err != nil {
			return err
		}
	}
	result, err := a.carryOut(ctx, o, job, o.dryRun, warnings)
	if result == nil {
		return err
	}
	printErr := a.result(result, func(w io.Writer) { render.Restore(w, result, job.Zone) })
	if conflicts := result.Nodes.Conflicts + result.Relationships.Conflicts; err == nil && conflicts > 0 {
		err = incompletef("%s; what is in conflict stays in the archive, and the same command restores it once the cause is gone", render.Counted(conflicts, "conflict"))
	}
	return cmp.Or(err, printErr)
}

// job checks the flags. With --into it makes that database the settings' source.
func (o *restoreOptions) job(settings *config.Config) (job restore.Job, err error) {
	hold, err := when.ParseAge(o.hold)
	if err != nil {
		return job, usagef("--hold: %w", err)
	}
	job.Hold, job.ShortenHolds, job.IncludeDeleted = hold.Duration(), o.given("hold"), o.includeDeleted
	if o.given("run") {
		job.Deletion = &rangeread.Deletion{}
		if job.Deletion.Run, err = format.ParseRunID(o.run); err != nil {
			return job, usagef("--run: %w", err)
		}
	} else if job.Query, err = o.query(settings.Zone()); err != nil {
		return job, err
	}
	if !o.given("into") {
		if o.given("into-user") || o.given("into-database") || o.given("into-ca-file") {
			return job, usagef("--into is missing; give the URL of the empty database")
		}
		return job, nil
	}
	settings.Neo4j = o.into
	settings.Neo4j.Flags = intoNames
	if settings.Neo4j.Password, err = config.SecretVariable(intoPassword, os.Environ()); err != nil {
		return job, err
	}
	return job, settings.Validate()
}

// findSelection refuses a selection that holds nothing.
func findSelection(ctx context.Context, archive *elastic.Archive, selection *restore.Selection, settings *config.Config) ([]string, error) {
	if selection.Deletion == nil {
		warnings, err := rangeread.Check(ctx, archive, selection.Query, settings.Zone())
		return warnings, err
	}
	run := selection.Deletion.Run
	report, err := runs.FindRun(ctx, archive, run)
	if err == nil {
		*selection.Deletion, err = rangeread.FindDeletion(ctx, archive, run)
	}
	switch {
	case err != nil || selection.Deletion.Nodes+selection.Deletion.Relationships > 0:
		return nil, err
	case report == nil:
		return nil, usagef("--run: this archive has no run %s; `coldgraph status` lists the last ones", run)
	case report.Unsettled.Total() > 0: // the restore settles that batch first
		return nil, nil
	}
	return nil, usagef("--run: the run %s deleted nothing; `coldgraph status` shows which runs did", run)
}

func (a *app) carryOut(ctx context.Context, o *restoreOptions, job restore.Job, dryRun bool, warnings []string) (*render.RestoreResult, error) {
	defer a.watch(job.Meter.Read)()
	result := &render.RestoreResult{DryRun: dryRun, Database: job.Source.Name, Warnings: append([]string{}, warnings...)}
	var report *runs.Report
	var err error
	switch {
	case o.given("into"):
		var loaded *restore.Loaded
		if loaded, err = (restore.Load{Job: job.Job, Selection: job.Selection, DryRun: dryRun}).Run(ctx); err != nil {
			if errors.Is(err, restore.ErrOccupied) {
				return nil, usererror.InSetting("--into", err)
			}
			return nil, err
		}
		report, result.Into, result.Warnings = loaded.Report, o.into.URL, append(result.Warnings, loaded.Warnings...)
		result.RelationshipsLeftOut, result.Indexes = loaded.LinksLeftOut, loaded.Indexes
	case dryRun:
		report, err = job.Rehearse(ctx)
	default:
		report, err = job.Run(ctx)
	}
	if report == nil {
		return nil, err
	}
	result.Run, result.State, result.RestoreReport = report.Run, report.State, *report.Restore
	if err != nil {
		err = fmt.Errorf("%w; the same command adds the rest", err)
	}
	return result, err
}

func (a *app) confirmRestore(ctx context.Context, o *restoreOptions, job restore.Job, warnings []string) error {
	plan, err := a.carryOut(ctx, o, job, true, warnings)
	if err != nil {
		return err
	}
	a.console.show(func(w io.Writer) { render.Restore(w, plan, job.Zone) })
	return a.console.confirm(ctx, "Write this to "+render.Escape(job.Source.Name)+"?", "nothing was restored")
}
