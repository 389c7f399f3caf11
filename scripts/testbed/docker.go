package testbed

import (
	"fmt"
	"testing"
	"time"
)

// throwAwayPrefix begins the name of every container that a test starts for itself.
const throwAwayPrefix = "coldgraph-testbed-"

// throwAwayLabel returns the label by which `scripts/stack down` finds the containers that a killed test has left.
func throwAwayLabel(t testing.TB) string {
	t.Helper()
	return "coldgraph.testbed=" + variable(t, "NEO4J_CONTAINER")
}

// docker runs a Docker command that must succeed, and returns what it printed.
func docker(t testing.TB, args ...string) string {
	t.Helper()
	out, err := run(nil, "docker", args...)
	check(t, "control a container", err)
	return out
}

func imageOf(t testing.TB, container string) string {
	t.Helper()
	return docker(t, "inspect", "--format", "{{.Config.Image}}", container)
}

func isRunning(t testing.TB, container string) bool {
	t.Helper()
	return docker(t, "inspect", "--format", "{{.State.Running}}", container) == "true"
}

func removeAtCleanup(t testing.TB, container string) {
	t.Cleanup(func() { docker(t, "rm", "--force", "--volumes", container) })
}

// awaitContainer calls ping until it succeeds. If the container stops or serverTimeout passes first, it returns the
// last error with the end of the container's log.
func awaitContainer(t testing.TB, container string, interval time.Duration, ping func() error) error {
	t.Helper()
	deadline := time.Now().Add(serverTimeout)
	for {
		err := ping()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) || !isRunning(t, container) {
			log, _ := run(nil, "sh", "-c", `docker logs --tail 30 "$0" 2>&1`, container)
			return fmt.Errorf("%w\n%s", err, log)
		}
		time.Sleep(interval)
	}
}
