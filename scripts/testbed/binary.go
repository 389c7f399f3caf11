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
