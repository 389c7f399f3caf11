// Package parquetexport writes a range of an archive as Parquet files, with a folder for each label and each type.
// docs/export.md says what their readers may rely on.
//
// All files of a folder have one schema, which is known only when the last entity has been read. The schemas that the
// archive keeps cannot stand in for it: they go by index and not by label, and they cover all years. So there are two
// passes.
//
//  1. The spooler (spooler.go) sorts the entities into scratch files, and notes how each table uses each property
//     (usage.go).
//  2. Each table gets its schema (schema.go), and each scratch file becomes one Parquet file in each table
//     that its rows belong to (spool.go).
//
// Memory holds a few words for each property of each table, and one file for each worker. The Parquet files are
// written under exportdir.Staging, so that no query ever finds a folder that lacks some of its rows.
package parquetexport

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// Format names this kind of export, on the command line and in the manifest.
const Format = "parquet"

// Options tune Export.
type Options struct {
	Workers int // the number of CPUs if zero
	Meter   *progress.Meter
	// Warnings, such as those of rangeread.Check, are copied into the manifest.
	Warnings []string
}

// Export writes a range into dir, under the terms of exportdir.Fill.
func Export(
	ctx context.Context, archive archival.Archive, query rangeread.Query, dir string, options Options,
) (*Manifest, error) {
	return exportdir.Fill(dir, func(folder *exportdir.Folder) (*Manifest, error) {
		spooled := newSpooler(folder)
		readOptions := rangeread.Options{Workers: options.Workers, Meter: options.Meter}
		summary, err := exportdir.ReadRange(ctx, archive, query, spooled, readOptions, options.Warnings)
		if err != nil {
			return nil, err
		}
		return finish(ctx, spooled, summary, options)
	})
}

// finish is the second pass. It turns what was spooled into Parquet files, puts them in place, and adds the manifest.
func finish(ctx context.Context, spooled *spooler, summary exportdir.Summary, options Options) (*Manifest, error) {
	tables := spooled.close()
	if err := writeParts(ctx, spooled.spools, options); err != nil {
		return nil, err
	}
	for _, kind := range tableKinds {
		if len(spooled.tables[kind]) == 0 {
			continue
		}
		if err := spooled.folder.Publish(kind.folder); err != nil {
			return nil, err
		}
	}
	manifest := newManifest(summary, tables)
	if err := exportdir.WriteManifest(spooled.folder, manifest); err != nil {
		return nil, err
	}
	manifest.ListFiles(spooled.folder)
	return manifest, nil
}

// writeParts converts all scratch files, several at once.
func writeParts(ctx context.Context, spools []*spool, options Options) error {
	var rows int64
	for _, spool := range spools {
		rows += spool.rows * int64(len(spool.tablesBySchema()))
	}
	options.Meter.Begin("writing Parquet", 0, rows)

	// This work needs no server, so more workers than CPUs would only take memory.
	cpus := runtime.GOMAXPROCS(0)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(cmp.Or(options.Workers, cpus), cpus))
	for _, spool := range spools {
		for part := range spool.parts {
			group.Go(func() error { return spool.convert(ctx, part, options.Meter) })
		}
	}
	return group.Wait()
}
