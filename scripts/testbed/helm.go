package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Chart returns the folder of the Helm chart.
func Chart() string { return filepath.Join(repositoryRoot(), "config", "helm", "coldgraph") }

// Helm runs a Helm command that needs no cluster, and returns its standard output.
func Helm(t testing.TB, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		skipUnlessStrict(t, "Helm is missing; scripts/test installs it")
	}
	return run([]string{"KUBECONFIG=" + os.DevNull}, "helm", args...)
}
