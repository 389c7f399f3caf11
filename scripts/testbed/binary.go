package testbed

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

// startEnvironment keeps the build clear of variables that a test sets, such as HOME.
var startEnvironment = os.Environ()

// buildBinary puts the program beside the test's own executable, in a folder that the go command removes.
var buildBinary = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(filepath.Dir(self), "coldgraph")
	args := []string{"build", "-C", repositoryRoot(), "-o", binary}
	if hasRaceDetector() {
		args = append(args, "-race")
	}
	_, err = run(startEnvironment, "go", append(args, "./agents/cmd/coldgraph")...)
	return binary, err
})

// Binary returns the path of the coldgraph program. It is built once for each test process, with the race detector if
// the test has it.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := buildBinary()
	check(t, "build coldgraph", err)
	return binary
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// format1Commit is the release that wrote archives of format 1.
const format1Commit = "0c7196a"

var buildFormat1Binary = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	tree := filepath.Join(filepath.Dir(self), "format-1")
	const script = `mkdir "$2" && git -C "$1" archive "$3" | tar -x -C "$2" &&
		go build -C "$2" -o coldgraph ./agents/cmd/coldgraph`
	_, err = run(startEnvironment, "sh", "-c", script, "sh", repositoryRoot(), tree, format1Commit)
	return filepath.Join(tree, "coldgraph"), err
})

// Format1Binary returns the path of the released program that wrote format 1. It skips the test in a clone without that
// commit.
func Format1Binary(t testing.TB) string {
	t.Helper()
	if _, err := run(startEnvironment, "git", "-C", repositoryRoot(), "cat-file", "-e", format1Commit); err != nil {
		skip(t, "the clone lacks the commit "+format1Commit)
	}
	binary, err := buildFormat1Binary()
	check(t, "build the released coldgraph", err)
	return binary
}
