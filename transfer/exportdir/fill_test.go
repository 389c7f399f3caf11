package exportdir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestFullDiskIsNamed(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	_, err := Fill(t.TempDir(), func(folder *Folder) (*Summary, error) {
		const name = "nodes-001.csv"
		check(t, folder.Append(name, "", nil))
		check(t, os.Remove(folder.Path(name)))
		check(t, os.Symlink("/dev/full", folder.Path(name)))
		return nil, folder.Append(name, "", []byte("a row"))
	})
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "is full") {
		t.Errorf("got %v", err)
	}
}

func TestAFailureRemovesScratchAndPublishedFiles(t *testing.T) {
	parent := t.TempDir()
	failure := errors.New("failed")
	_, err := Fill(filepath.Join(parent, "new", "deep"), func(folder *Folder) (*Summary, error) {
		check(t, folder.Append(Staging+"/1.rows", "", []byte("a row")))
		check(t, folder.Append(Staging+"/nodes/Order/part-0001.parquet", "", []byte("a row")))
		check(t, folder.Publish("nodes"))
		check(t, folder.Append(Staging+"/relationships/BY/part-0001.parquet", "", []byte("a row")))
		return nil, failure
	})
	left, _ := os.ReadDir(parent)
	if !errors.Is(err, failure) || len(left) > 0 {
		t.Errorf("got %v, and there is still %v", err, left)
	}
}
