// Package csvexport writes a range of an archive as files for `neo4j-admin import`, with a patch for what CSV cannot
// carry, and then completes and proves the database that was imported from them.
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
	Warnings   []string // for the manifest, such as those of rangeread.Check
}

// Export writes a range into dir, which must be new, empty, or left by an export that was killed. After a failure it
// holds nothing.
func Export(ctx context.Context, archive archival.Archive, query rangeread.Query, dir string, options Options) (_ *Manifest, err error) {
	release, err := claim(dir)
	if err != nil {
		return nil, err
	}
	w := newWriter(dir)
	defer func() {
		if err != nil {
			w.folder.remove()
			err = explainFullDisk(err, dir)
		}
		release(err == nil)
	}()
	counts, err := rangeread.Read(ctx, archive, query, w, rangeread.Options{Workers: options.Workers, Meter: options.Meter})
	if err != nil {
		return nil, err
	}
	if counts.Nodes+counts.Relationships == 0 {
		return nil, rangeread.SelectsNothing("from", "the range holds nothing",
			"`coldgraph status` shows what the archive covers")
	}
	manifest, err := w.close()
	if err != nil {
		return nil, err
	}
	manifest.Query, manifest.Counts, manifest.Warnings = query, counts, append([]string{}, options.Warnings...)
	if manifest.Indexes, err = archive.Definitions(ctx); err != nil {
		return nil, err
	}
	if options.Standalone {
		if err := manifest.writeLoader(w.folder); err != nil {
			return nil, err
		}
	}
	manifest.Files, manifest.Bytes = w.folder.list()
	return manifest, nil
}

func isFullDisk(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func explainFullDisk(err error, dir string) error {
	if isFullDisk(err) {
		return fmt.Errorf("the disk under %s is full (%w); free some space, use a folder on another disk, or take a shorter range", dir, err)
	}
	return err
}
