package csvexport

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestClaimClearsOnlyWhatAKilledExportLeft(t *testing.T) {
	dir := t.TempDir()
	claims := func(want error, files int, names ...string) func(bool) {
		t.Helper()
		for _, name := range names {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		release, err := claim(dir)
		if entries, _ := os.ReadDir(dir); !errors.Is(err, want) || len(entries) != files {
			t.Fatalf("after %v: %v, and the folder holds %v", names, err, entries)
		}
		return release
	}
	claims(ErrOccupied, 2, "nodes-001.csv", manifestFile) // a whole export
	release := claims(nil, 1, unfinishedFile, "nodes-033-header.csv", patchFile, LoadScript)
	claims(ErrOccupied, 2, "nodes-001.csv") // one under way
	release(true)
	claims(ErrOccupied, 3, unfinishedFile, "notes.csv")
}
