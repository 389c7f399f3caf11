// Package csvexport turns a range of an archive into a Neo4j database by way of `neo4j-admin import`.
//
// Export writes CSV files, and a patch with the values and names that CSV cannot carry exactly. The Manifest that it
// returns leads through the rest: ImportArguments for the importer, Finish for the patch and the indexes, and Verify
// to check that the database holds what was exported. A standalone export has load.sh for the first two of those.
package csvexport

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// Format names this kind of export, on the command line and in the manifest.
const Format = "csv"

// Options tune Export.
type Options struct {
	Workers int // the number of CPUs if zero
	Meter   *progress.Meter
	// Standalone adds manifest.json, and the scripts that load the files without coldgraph.
	Standalone bool
	// Warnings, such as those of rangeread.Check, are copied into the manifest.
	Warnings []string
}

// Export writes a range into dir, which must be new, empty, or left by an export that was killed. After a failure dir
// holds nothing.
func Export(
	ctx context.Context, archive archival.Archive, query rangeread.Query, dir string, options Options,
) (*Manifest, error) {
	return exportdir.Fill(dir, func(folder *exportdir.Folder) (*Manifest, error) {
		return writeRange(ctx, archive, query, folder, options)
	})
}

func writeRange(
	ctx context.Context, archive archival.Archive, query rangeread.Query, folder *exportdir.Folder, options Options,
) (*Manifest, error) {
	files := newWriter(folder)
	readOptions := rangeread.Options{Workers: options.Workers, Meter: options.Meter}
	summary, err := exportdir.ReadRange(ctx, archive, query, files, readOptions, options.Warnings)
	if err != nil {
		return nil, err
	}
	manifest, err := files.close()
	if err != nil {
		return nil, err
	}
	manifest.Summary = summary
	manifest.Format = Format
	manifest.Indexes, err = archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	if options.Standalone {
		if err := manifest.writeStandaloneFiles(folder); err != nil {
			return nil, err
		}
	}
	manifest.ListFiles(folder)
	return manifest, nil
}
