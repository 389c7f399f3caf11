package csvexport

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestReserveClearsOnlyWhatAKilledExportLeft(t *testing.T) {
	dir := t.TempDir()
	addFiles := func(names ...string) {
		for _, name := range names {
			check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
	}
	tryReserve := func(situation string, wantErr error, wantFiles int) *reservation {
		t.Helper()
		reserved, err := reserve(dir)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, wantErr) || len(entries) != wantFiles {
			t.Fatalf("with %s: %v, and the folder holds %v", situation, err, entries)
		}
		return reserved
	}

	addFiles("nodes-001.csv", manifestFile)
	tryReserve("a complete export", ErrOccupied, 2)

	addFiles(markerFile, "nodes-033-header.csv", patchFile, LoadScript)
	reserved := tryReserve("a killed export", nil, 1)

	addFiles("nodes-001.csv")
	tryReserve("a running export", ErrOccupied, 2)
	reserved.release()

	addFiles(markerFile, "notes.csv")
	tryReserve("a killed export and someone's own file", ErrOccupied, 3)
}
