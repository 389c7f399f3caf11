// Package csvexport writes a range of an archive as files for `neo4j-admin import`, with a patch for what CSV cannot
// carry, and then completes and proves the database that was imported from them.
package csvexport

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/slice"
)

// Options tune Export.
type Options struct {
	Workers int // the number of CPUs if zero
	Meter   *progress.Meter
	// Standalone adds manifest.json, and the scripts that load the files without coldgraph.
	Standalone bool
	Warnings   []string // for the manifest, such as those of slice.Check
}

// ErrOccupied says that the folder for an export is not empty, or is no folder.
var ErrOccupied = errors.New("name a new or empty folder")

// Export writes a range into dir, which must be new or empty. After a failure dir is as it was.
func Export(ctx context.Context, archive *elastic.Archive, query slice.Query, dir string, options Options) (_ *Manifest, err error) {
	undo, err := claim(dir)
	if err != nil {
		return nil, err
	}
	w := newWriter(dir)
	defer func() {
		if err != nil {
			w.folder.remove()
			undo()
			err = explainFullDisk(err, dir)
		}
	}()
	counts, err := slice.Read(ctx, archive, query, w, slice.Options{Workers: options.Workers, Meter: options.Meter})
	if err != nil {
		return nil, err
	}
	if counts.Nodes+counts.Relationships == 0 {
		return nil, &slice.EmptyError{Field: "from", Message: "the range holds nothing; `coldgraph status` shows what the archive covers"}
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

// claim makes sure of an empty folder, and returns what removes the folders that it had to create.
func claim(dir string) (undo func(), err error) {
	var created []string
	for path := filepath.Clean(dir); ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			break
		}
		created = append(created, path)
	}
	undo = func() {
		for _, path := range created {
			_ = os.Remove(path)
		}
	}
	var entries []os.DirEntry
	if err = os.MkdirAll(dir, 0o777); err == nil {
		entries, err = os.ReadDir(dir)
	}
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("%s is not a folder; %w", dir, ErrOccupied)
	case err != nil:
		undo()
		return nil, fmt.Errorf("cannot use the folder %s (%w); name one that you may write to", dir, err)
	case len(entries) > 0:
		return nil, fmt.Errorf("%s is not empty; %w", dir, ErrOccupied)
	}
	return undo, nil
}

func explainFullDisk(err error, dir string) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk under %s is full (%w); free some space, use a folder on another disk, or take a shorter range", dir, err)
	}
	return err
}
