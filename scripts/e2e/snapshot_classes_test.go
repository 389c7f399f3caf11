package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestLaterSnapshotsShareTheImagesClasses(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newOrdersSite(t, "CREATE INDEX FOR (o:Order) ON (o.at)")
	s.enableSnapshots(1)
	s.sharesClasses()
}

// sharesClasses requires that a snapshot after the first runs on the class data archive, and cannot change it.
func (s *site) sharesClasses() {
	s.snapshot(snapshot.Active, "create", "first", "--all")
	s.snapshot(snapshot.Terminated, "terminate", "first")
	for _, filling := range strings.Fields(s.dockerCLI("ps", "--quiet", "--filter", "label=coldgraph.classes")) {
		_ = exec.Command("docker", "wait", filling).Run() // It may have gone meanwhile.
	}

	s.snapshot(snapshot.Active, "create", "second", "--all")
	container := s.listDocker("container")[0]
	s.dockerCLI("exec", container, "sh", "-c", "grep -qs /classes/classes.jsa /proc/[0-9]*/maps")
	if exec.Command("docker", "exec", container, "touch", "/classes/other").Run() == nil {
		s.t.Error("a snapshot can write to the volume of the classes")
	}
	s.snapshot(snapshot.Terminated, "terminate", "second")
}
