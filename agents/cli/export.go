package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
	"github.com/coldgraph/coldgraph/transfer/parquetexport"
)

type exportOptions struct {
	selection rangeFlags
	out       string
	format    string
}

var exportFormats = []string{csvexport.Format, parquetexport.Format}

func newExportCommand(p *program) *cobra.Command {
	var options exportOptions
	command := &cobra.Command{
		Use:   "export --from DATE --to DATE --out DIR",
		Short: "Write a time range as CSV files for neo4j-admin, or as Parquet files for SQL",
		Example: "  coldgraph export --from 2020-Q1 --to 2020-Q1 --out q1\n" +
			"  coldgraph export --all --label Order --out orders\n" +
			"  coldgraph export --from 2020 --to 2020 --format parquet --out 2020",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runExport(command.Context(), p, options)
		},
	}
	options.selection.register(command)
	options.selection.registerForReading(command)
	command.Flags().StringVar(&options.out, "out", "", "new or empty `folder` for the files")
	_ = command.MarkFlagDirname("out")
	command.Flags().StringVar(&options.format, "format", csvexport.Format,
		"`csv|parquet`: files that load into Neo4j, or a table for each label and type")
	_ = command.RegisterFlagCompletionFunc("format",
		cobra.FixedCompletions(exportFormats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func runExport(ctx context.Context, p *program, options exportOptions) error {
	if options.out == "" {
		return usagef("--out: the folder is missing; %w", exportdir.ErrOccupied)
	}
	if !slices.Contains(exportFormats, options.format) {
		return usererror.Invalid("--format", fmt.Sprintf("there is no format %q", options.format), "use csv or parquet")
	}
	settings, err := p.loadSettings()
	if err != nil {
		return err
	}
	query, err := options.selection.query(settings.Zone())
	if err != nil {
		return err
	}
	archive, err := app.OpenArchive(ctx, settings.Elasticsearch)
	if err != nil {
		return err
	}
	defer archive.Close()
	query, warnings, err := resolveAndCheck(ctx, archive, query)
	if err != nil {
		return err
	}

	ended := noteBegun(ctx, archive, audit.Export, query.DescribeFully(settings.Zone())+"; as "+options.format)
	meter := &progress.Meter{}
	stopProgress := p.console.showProgress(meter.Read)
	var manifest any
	var describe func(io.Writer)
	if options.format == parquetexport.Format {
		var written *parquetexport.Manifest
		written, err = parquetexport.Export(ctx, archive, query, options.out, parquetexport.Options{
			Workers:  settings.Snapshots.Workers,
			Meter:    meter,
			Warnings: warnings,
		})
		manifest = written
		describe = func(w io.Writer) { render.ParquetExport(w, written, options.out, settings.Zone()) }
	} else {
		var written *csvexport.Manifest
		written, err = csvexport.Export(ctx, archive, query, options.out, csvexport.Options{
			Workers:    settings.Snapshots.Workers,
			Meter:      meter,
			Standalone: true,
			Warnings:   warnings,
		})
		manifest = written
		describe = func(w io.Writer) { render.CSVExport(w, written, options.out, settings.Zone()) }
	}
	stopProgress()
	if errors.Is(err, exportdir.ErrOccupied) {
		err = usagef("--out: %w", err)
	}
	ended(err)
	if err != nil {
		return err
	}
	return p.printResult(manifest, describe)
}
