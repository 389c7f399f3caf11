package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/restore"
)

// intoNames are what errors call the settings of the database that --into loads.
var intoNames = config.Names{
	URL:      "--into",
	User:     "--into-user",
	Password: intoPasswordVariable,
	Database: "--into-database",
	CAFile:   "--into-ca-file",
}

// A restoreRequest is what the flags of restore ask for. It may be run twice: as a dry run to show, and then for real.
type restoreRequest struct {
	options    restoreOptions
	settings   *config.Config
	selection  restore.Selection
	protection time.Duration // how long the purge spares what is restored
	warnings   []string      // about the selection, from lookUp
}

// parseRestoreRequest checks the flags. With --into it puts that database in the place of the source in the settings.
func parseRestoreRequest(options restoreOptions, settings *config.Config) (*restoreRequest, error) {
	protection, err := when.ParseAge(options.hold)
	if err != nil {
		return nil, usagef("--hold: %w", err)
	}
	selection, err := parseRestoreSelection(options, settings.Zone())
	if err != nil {
		return nil, err
	}
	if err := overrideWithInto(options, settings); err != nil {
		return nil, err
	}
	return &restoreRequest{
		options:    options,
		settings:   settings,
		selection:  selection,
		protection: protection.Duration(),
	}, nil
}

// parseRestoreSelection reads either --run or the range.
func parseRestoreSelection(options restoreOptions, zone *time.Location) (restore.Selection, error) {
	if err := checkContextFlag(options); err != nil {
		return restore.Selection{}, err
	}
	if !options.given("run") {
		query, err := options.selection.query(zone)
		return restore.Selection{Query: query}, err
	}
	run, err := format.ParseRunID(options.run)
	if err != nil {
		return restore.Selection{}, usagef("--run: %w", err)
	}
	return restore.Selection{Deletion: &rangeread.Deletion{Run: run}}, nil
}

// checkContextFlag refuses --context where it would mean nothing.
func checkContextFlag(options restoreOptions) error {
	switch {
	case !options.given("context"):
		return nil
	case options.given("run"):
		return usagef("--context: it is for a range, and --run takes just what that run deleted; leave one out")
	case !options.given("into"):
		return usagef("--context: the source still has its context, and a restore attaches to that; " +
			"leave it out, or load an empty database with --into")
	}
	return nil
}

func overrideWithInto(options restoreOptions, settings *config.Config) error {
	if !options.given("into") {
		if options.given("into-user") || options.given("into-database") || options.given("into-ca-file") {
			return usagef("--into is missing; give the URL of the empty database")
		}
		return nil
	}
	password, err := config.SecretVariable(intoPasswordVariable, os.Environ())
	if err != nil {
		return err
	}
	settings.Neo4j = options.into
	settings.Neo4j.Password = password
	settings.Neo4j.Flags = intoNames
	return settings.Validate()
}

// lookUp completes the request from the archive, and refuses a selection that holds nothing.
func (r *restoreRequest) lookUp(ctx context.Context, archive archival.Archive) error {
	if r.selection.Deletion != nil {
		return r.lookUpDeletion(ctx, archive)
	}
	query := r.selection.Query
	if !r.options.given("into") {
		query.Context = rangeread.Linked // The context never left the source.
	}
	warnings, err := rangeread.Check(ctx, archive, query, r.settings.Zone())
	r.warnings = warnings
	return err
}

// lookUpDeletion reads what the run of --run deleted.
func (r *restoreRequest) lookUpDeletion(ctx context.Context, archive archival.Archive) error {
	run := r.selection.Deletion.Run
	report, err := runs.FindRun(ctx, archive, run)
	if err != nil {
		return err
	}
	deletion, err := rangeread.FindDeletion(ctx, archive, run)
	if err != nil {
		return err
	}
	r.selection.Deletion = &deletion
	r.warnings, err = deletion.Warnings(ctx, archive)
	if err != nil {
		return err
	}
	switch {
	case deletion.Nodes+deletion.Relationships > 0:
		return nil
	case report == nil:
		return usagef("--run: this archive has no run %s; `coldgraph status` lists the last ones", run)
	case report.Unsettled.Total() > 0:
		return nil // Its open batch may have deleted something. The restore settles that batch first.
	default:
		if deletion.Removed > 0 {
			return usagef("--run: all that the run %s deleted was erased or has expired", run)
		}
		return usagef("--run: the run %s deleted nothing; `coldgraph status` shows which runs did", run)
	}
}

// run restores the selection, and shows the progress. A restore that stopped midway returns a result and an error.
func (r *restoreRequest) run(
	ctx context.Context, console *console, servers app.Servers, dryRun bool,
) (_ *render.RestoreResult, err error) {
	if !dryRun {
		ended := noteBegun(ctx, servers.Archive, audit.Restore, r.describe())
		defer func() { ended(err) }()
	}
	if r.options.given("into") {
		return r.loadEmptyDatabase(ctx, console, servers, dryRun)
	}
	return r.restoreToSource(ctx, console, servers, dryRun)
}

// describe words the request for the access log.
func (r *restoreRequest) describe() string {
	target := "the source"
	if r.options.given("into") {
		target = r.options.into.URL
	}
	return r.selection.Describe(r.settings.Zone()) + "; into " + target
}

func (r *restoreRequest) restoreToSource(
	ctx context.Context, console *console, servers app.Servers, dryRun bool,
) (*render.RestoreResult, error) {
	restoreJob := servers.RestoreJob(r.settings, r.selection)
	restoreJob.ProtectFor = r.protection
	restoreJob.ShortenProtection = r.options.given("hold")
	restoreJob.IncludeDeleted = r.options.includeDeleted
	restoreJob.NewStore = r.options.newStore
	restoreJob.Rewound = r.options.rewound
	run := restoreJob.Run
	if dryRun {
		run = restoreJob.DryRun
	}

	stopProgress := console.showProgress(restoreJob.Meter.Read)
	report, err := run(ctx)
	stopProgress()
	if report == nil {
		return nil, err
	}
	if err != nil {
		err = fmt.Errorf("%w; the same command adds the rest", err)
	}
	return r.newResult(report, servers, dryRun), err
}

func (r *restoreRequest) loadEmptyDatabase(
	ctx context.Context, console *console, servers app.Servers, dryRun bool,
) (*render.RestoreResult, error) {
	load := servers.LoadJob(r.settings, r.selection)
	load.DryRun = dryRun

	stopProgress := console.showProgress(load.Meter.Read)
	loaded, err := load.Run(ctx)
	stopProgress()
	if errors.Is(err, restore.ErrOccupied) {
		return nil, usererror.InSetting("--into", err)
	}
	if err != nil {
		return nil, err
	}
	result := r.newResult(loaded.Report, servers, dryRun)
	result.Into = r.options.into.URL
	result.RelationshipsLeftOut = loaded.RelationshipsLeftOut
	result.LeftOutByType = loaded.LeftOutByType
	result.Indexes = loaded.Indexes
	result.Warnings = append(result.Warnings, loaded.Warnings...)
	return result, nil
}

func (r *restoreRequest) newResult(report *runs.Report, servers app.Servers, dryRun bool) *render.RestoreResult {
	return &render.RestoreResult{
		Run:           report.Run,
		State:         report.State,
		DryRun:        dryRun,
		Database:      servers.Source.Name,
		RestoreReport: *report.Restore,
		Upgrade:       report.Upgrade,
		Warnings:      append([]string{}, r.warnings...), // The JSON has [], and never null.
	}
}
