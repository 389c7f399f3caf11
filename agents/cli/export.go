package cli

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
)

type exportOptions struct {
	rangeFlags
	out string
}

func (a *app) exportCommand() *cobra.Command {
	var options exportOptions
	command := &cobra.Command{
		Use:   "export --from DATE --to DATE --out DIR",
		Short: "Write a time range as CSV files for neo4j-admin, with a script that loads them",
		Example: "  coldgraph export --from 2020-Q1 --to 2020-Q1 --out q1\n" +
			"  coldgraph export --all --label Order --out orders",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.export(command.Context(), options) },
	}
	options.add(command)
	options.addNeighbors(command)
	command.Flags().StringVar(&options.out, "out", "", "new or empty `folder` for the files")
	_ = command.MarkFlagDirname("out")
	return command
}

func (a *app) export(ctx context.Context, options exportOptions) error {
	if options.out == "" {
		return usagef("--out: the folder is missing; %w", csvexport.ErrOccupied)
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	query, err := options.query(settings.Zone())
	if err != nil {
		return err
	}
	archive, err := elastic.Connect(ctx, settings.Elasticsearch)
	if err != nil {
		return err
	}
	defer archive.Close()
	warnings, err := rangeread.Check(ctx, archive, query, settings.Zone())
	if err != nil {
		return rangeError(err)
	}
	meter := &progress.Meter{}
	stop := a.watch(meter.Read)
	manifest, err := csvexport.Export(ctx, archive, query, options.out,
		csvexport.Options{Workers: settings.Snapshots.Workers, Meter: meter, Standalone: true, Warnings: warnings})
	stop()
	if errors.Is(err, csvexport.ErrOccupied) {
		return usagef("--out: %w", err)
	}
	if err != nil {
		return rangeError(err)
	}
	return a.result(manifest, func(w io.Writer) { describeExport(w, manifest, options.out, settings.Zone()) })
}

func describeExport(w io.Writer, m *csvexport.Manifest, dir string, zone *time.Location) {
	say(w, "Exported %s into %s (%s, %s).", m.Describe(zone), dir, counted(int64(len(m.Files)), "file"), humanize.Bytes(uint64(m.Bytes)))
	say(w, "It holds %s, %s and %s.", counted(m.Nodes, "node"), counted(m.ContextNodes, "context node"), counted(m.Relationships, "relationship"))
	if m.RelationshipsLeftOut > 0 {
		say(w, "Left out: %s to nodes outside the range, which --neighbors would include.", counted(m.RelationshipsLeftOut, "link"))
	}
	for _, warning := range m.Warnings {
		say(w, "Warning: %s.", warning)
	}
	script := filepath.Join(dir, csvexport.LoadScript)
	say(w, "\nTo load it, run `%s import` with Neo4j stopped, then `%s finish` with Neo4j running.", script, script)
}
