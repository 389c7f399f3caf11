// Package csvexport turns a range of an archive into a Neo4j database by way of `neo4j-admin import`.
//
// Export writes CSV files, and a patch with the values and names that CSV cannot carry exactly. The Manifest that it
// returns leads through the rest: ImportArguments for the importer, Finish for the patch and the indexes, and Verify
// to check that the database holds what was exported. A standalone export has load.sh for the first two of those.
package csvexport

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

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
	reserved, err := reserve(dir)
	if err != nil {
		return nil, err
	}
	files := newWriter(dir)
	manifest, err := writeRange(ctx, archive, query, files, options)
	if err != nil {
		files.folder.removeFiles()
		reserved.abandon()
		return nil, explainFullDisk(err, dir)
	}
	reserved.release()
	return manifest, nil
}

func writeRange(
	ctx context.Context, archive archival.Archive, query rangeread.Query, files *writer, options Options,
) (*Manifest, error) {
	readOptions := rangeread.Options{Workers: options.Workers, Meter: options.Meter}
	counts, err := rangeread.Read(ctx, archive, query, files, readOptions)
	if err != nil {
		return nil, err
	}
	if counts.Nodes+counts.Relationships == 0 {
		return nil, rangeread.SelectsNothing("from", "the range holds nothing",
			"`coldgraph status` shows what the archive covers")
	}
	manifest, err := files.close()
	if err != nil {
		return nil, err
	}
	manifest.Query = query
	manifest.Counts = counts
	manifest.Warnings = append([]string{}, options.Warnings...) // In JSON it is a list even when empty.
	manifest.Warnings = append(manifest.Warnings, counts.Warnings()...)
	manifest.Indexes, err = archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	if options.Standalone {
		if err := manifest.writeStandaloneFiles(files.folder); err != nil {
			return nil, err
		}
	}
	manifest.Files = files.folder.fileNames()
	manifest.Bytes = files.folder.totalBytes()
	return manifest, nil
}

func isFullDisk(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// explainFullDisk adds advice to an error that a full disk caused, and returns any other as it is.
func explainFullDisk(err error, dir string) error {
	if !isFullDisk(err) {
		return err
	}
	return fmt.Errorf("the disk under %s is full (%w); "+
		"free some space, use a folder on another disk, or take a shorter range", dir, err)
}
