package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
)

type exportOptions struct {
	selection rangeFlags
	out       string
}

func newExportCommand(p *program) *cobra.Command {
	var options exportOptions
	command := &cobra.Command{
		Use:   "export --from DATE --to DATE --out DIR",
		Short: "Write a time range as CSV files for neo4j-admin, with a script that loads them",
		Example: "  coldgraph export --from 2020-Q1 --to 2020-Q1 --out q1\n" +
			"  coldgraph export --all --label Order --out orders",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runExport(command.Context(), p, options)
		},
	}
	options.selection.register(command)
	options.selection.registerNeighbors(command)
	command.Flags().StringVar(&options.out, "out", "", "new or empty `folder` for the files")
	_ = command.MarkFlagDirname("out")
	return command
}

func runExport(ctx context.Context, p *program, options exportOptions) error {
	if options.out == "" {
		return usagef("--out: the folder is missing; %w", csvexport.ErrOccupied)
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

	meter := &progress.Meter{}
	stopProgress := p.console.showProgress(meter.Read)
	manifest, err := csvexport.Export(ctx, archive, query, options.out, csvexport.Options{
		Workers:    settings.Snapshots.Workers,
		Meter:      meter,
		Standalone: true,
		Warnings:   warnings,
	})
	stopProgress()
	if errors.Is(err, csvexport.ErrOccupied) {
		return usagef("--out: %w", err)
	}
	if err != nil {
		return err
	}
	return p.printResult(manifest, func(w io.Writer) { render.Export(w, manifest, options.out, settings.Zone()) })
}
