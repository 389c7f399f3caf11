package exportdir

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
			check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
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

	addFiles("nodes-001.csv", ManifestFile)
	tryReserve("a complete export", ErrOccupied, 2)

	addFiles(markerFile, "nodes-033-header.csv", "patch.jsonl", "load.sh")
	reserved := tryReserve("a killed export", nil, 1)

	addFiles("nodes-001.csv")
	tryReserve("a running export", ErrOccupied, 2)
	reserved.release()

	addFiles(markerFile, Staging+"/1.rows", Staging+"/relationships/BY/part-0001.parquet")
	addFiles("nodes/Order/part-0001.parquet")
	tryReserve("a killed Parquet export", nil, 1).release()

	addFiles(markerFile, "nodes/Order/part-0001.parquet", "nodes/Order/mine.parquet")
	tryReserve("a killed export and someone's own file in a subfolder", ErrOccupied, 2)
	check(t, os.RemoveAll(filepath.Join(dir, "nodes")))

	addFiles("nodes-001.csv", "notes.csv")
	tryReserve("a killed export and someone's own file", ErrOccupied, 3)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
