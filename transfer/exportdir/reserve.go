package exportdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

// ErrOccupied says that the folder for an export is not empty, or is no folder.
var ErrOccupied = errors.New("name a new or empty folder")

// markerFile is in the folder, and locked, while an export writes. One without a lock was left by a killed export.
const markerFile = "UNFINISHED"

// Staging is the subfolder for files that must not be found in their place before all of them are whole, and for
// scratch files. Folder.Publish moves the former out of it.
const Staging = markerFile + ".d"

// exportNamePattern matches the name of every file and subfolder that an export of any format may write. That of
// a subfolder ends with a slash.
var exportNamePattern = regexp.MustCompile(`^(` +
	`(nodes|relationships)-\d+(-header)?\.csv|patch\.(cypher|jsonl)|indexes\.cypher|load\.sh|` +
	`(nodes|relationships)/([^/]+/(part-\d+\.parquet)?)?|` +
	regexp.QuoteMeta(Staging) + `/.*|` +
	regexp.QuoteMeta(ManifestFile) + `|` + markerFile + `)$`)

// A reservation keeps other exports out of a folder.
type reservation struct {
	marker      *os.File
	createdDirs []string // deepest first
}

// reserve makes sure that dir exists and holds nothing but this export's marker. End the reservation with release or
// abandon.
func reserve(dir string) (*reservation, error) {
	createdDirs := missingDirs(dir)
	marker, err := placeMarker(dir)
	switch {
	case err == nil:
		return &reservation{marker: marker, createdDirs: createdDirs}, nil
	case errors.Is(err, ErrOccupied):
		return nil, err
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("%s is not a folder; %w", dir, ErrOccupied)
	}
	removeEmptyDirs(createdDirs)
	if isFullDisk(err) {
		return nil, explainFullDisk(err, dir)
	}
	return nil, fmt.Errorf("cannot use the folder %s (%w); name one that you may write to", dir, err)
}

// release removes the marker.
func (r *reservation) release() {
	_ = os.Remove(r.marker.Name())
	_ = r.marker.Close()
}

// abandon removes the marker, and the folders that reserve created.
func (r *reservation) abandon() {
	r.release()
	removeEmptyDirs(r.createdDirs)
}

// missingDirs returns those of dir and its parents that do not exist, deepest first.
func missingDirs(dir string) []string {
	var missing []string
	for path := filepath.Clean(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, path)
	}
	return missing
}

func removeEmptyDirs(dirs []string) {
	for _, dir := range dirs {
		_ = os.Remove(dir)
	}
}

// placeMarker creates dir if need be, and returns its marker, open and locked. It clears a folder that holds nothing
// but what a killed export left, and refuses any other that is not empty.
func placeMarker(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	flags := os.O_WRONLY
	if len(entries) == 0 {
		flags |= os.O_CREATE
	} else if !isUnfinishedExport(dir) {
		return nil, fmt.Errorf("%s is not empty; %w", dir, ErrOccupied)
	}
	marker, err := os.OpenFile(filepath.Join(dir, markerFile), flags, 0o666)
	if err != nil {
		return nil, err
	}
	if !lockMarker(marker) {
		occupied := fmt.Errorf("another export is writing to %s; %w", dir, ErrOccupied)
		return nil, errors.Join(occupied, marker.Close())
	}
	if err := removeAllButMarker(dir, entries); err != nil {
		return nil, errors.Join(err, marker.Close())
	}
	return marker, nil
}

// isUnfinishedExport reports whether a folder holds a marker, and at every depth only what an export writes.
func isUnfinishedExport(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, markerFile)); err != nil {
		return false
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			name += "/"
		}
		if !exportNamePattern.MatchString(name) {
			return ErrOccupied
		}
		return nil
	})
	return err == nil
}

// lockMarker tries to lock the marker, and reports false if it belongs to another export. A file system that has no
// locks does not stop an export.
func lockMarker(marker *os.File) bool {
	err := syscall.Flock(int(marker.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false
	}
	// If the marker has gone since it was opened, its export has just finished, and those files must stay.
	_, err = os.Stat(marker.Name())
	return err == nil
}

func removeAllButMarker(dir string, entries []os.DirEntry) error {
	for _, entry := range entries {
		if entry.Name() == markerFile {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
