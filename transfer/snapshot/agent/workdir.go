package agent

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// The CSV files of a build are in snapshots.work_dir, in the folder NAME.ARCHIVE.BUILD, whose last two parts are
// tokens. If they are to be kept, the folder is renamed to NAME, and a marker file in it holds its first name. So an
// agent never takes anything else in snapshots.work_dir for its own.
const markerFile = ".coldgraph-build"

var buildDirPattern = regexp.MustCompile(`^([\w-]+)\.([a-z2-7]{16})\.([a-z2-7]{16})$`)

func buildDir(workDir string, container snapshot.Container) string {
	return filepath.Join(workDir, container.Snapshot+"."+container.ArchiveID+"."+container.Build)
}

// keepFiles gives a build's folder the name of its snapshot.
func keepFiles(workDir string, container snapshot.Container) error {
	dir := buildDir(workDir, container)
	if err := os.WriteFile(filepath.Join(dir, markerFile), []byte(filepath.Base(dir)), 0o600); err != nil {
		return err
	}
	return os.Rename(dir, filepath.Join(workDir, container.Snapshot))
}

// buildOfDir returns the build that a folder was made for, or false if no agent made it.
func buildOfDir(dir string) (snapshot.Container, bool) {
	name := filepath.Base(dir)
	if firstName, err := os.ReadFile(filepath.Join(dir, markerFile)); err == nil {
		name = string(firstName)
	}
	parts := buildDirPattern.FindStringSubmatch(name)
	if parts == nil {
		return snapshot.Container{}, false
	}
	return snapshot.Container{Snapshot: parts[1], ArchiveID: parts[2], Build: parts[3]}, true
}
