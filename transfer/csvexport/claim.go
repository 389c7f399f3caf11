package csvexport

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// ErrOccupied says that the folder for an export is not empty, or is no folder.
var ErrOccupied = errors.New("name a new or empty folder")

// unfinishedFile is in the folder, and locked, while an export writes. One without a lock was left by a killed export.
const unfinishedFile = "UNFINISHED"

var ownFile = regexp.MustCompile(`^((nodes|relationships)-\d+(-header)?\.csv|patch\.(cypher|jsonl)|indexes\.cypher|load\.sh|manifest\.json|` + unfinishedFile + `)$`)

// claim makes sure of a folder that is empty, but for the mark of this export. release removes the mark and, unless the
// export is whole, the folders that claim had to create.
func claim(dir string) (release func(whole bool), err error) {
	var created []string
	for path := filepath.Clean(dir); ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			break
		}
		created = append(created, path)
	}
	undo := func() {
		for _, path := range created {
			_ = os.Remove(path)
		}
	}
	mark, err := markUnfinished(dir)
	switch {
	case errors.Is(err, ErrOccupied):
		return nil, err
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("%s is not a folder; %w", dir, ErrOccupied)
	case isFullDisk(err):
		undo()
		return nil, explainFullDisk(err, dir)
	case err != nil:
		undo()
		return nil, fmt.Errorf("cannot use the folder %s (%w); name one that you may write to", dir, err)
	}
	return func(whole bool) {
		_ = os.Remove(mark.Name())
		if _ = mark.Close(); !whole {
			undo()
		}
	}, nil
}

// markUnfinished also clears a folder that holds nothing but what a killed export left.
func markUnfinished(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	marked := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == unfinishedFile })
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !marked || !ownFile.MatchString(e.Name()) }) {
		return nil, fmt.Errorf("%s is not empty; %w", dir, ErrOccupied)
	}
	flags := os.O_WRONLY
	if !marked {
		flags |= os.O_CREATE
	}
	mark, err := os.OpenFile(filepath.Join(dir, unfinishedFile), flags, 0o666)
	if err != nil {
		return nil, err
	}
	locked := errors.Is(syscall.Flock(int(mark.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	// A mark that has gone since the folder was listed was that of an export which is now whole.
	if _, gone := os.Stat(mark.Name()); locked || gone != nil {
		err = fmt.Errorf("another export is writing to %s; %w", dir, ErrOccupied)
	}
	for _, entry := range entries {
		if err == nil && entry.Name() != unfinishedFile {
			err = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	if err != nil {
		return nil, errors.Join(err, mark.Close())
	}
	return mark, nil
}
