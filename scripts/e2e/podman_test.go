package e2e

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// newPodmanSite is newOrdersSite on a Podman engine, which the docker command also uses until the test ends.
func newPodmanSite(t *testing.T, podman *testbed.Podman, schema ...string) *site {
	t.Setenv("DOCKER_HOST", podman.Host)
	s := newOrdersSite(t, schema...)
	s.setEnv("COLDGRAPH_SNAPSHOTS_BIND", podman.IP)
	s.setEnv("COLDGRAPH_SNAPSHOTS_HOST", podman.IP)
	return s
}

func TestSnapshotsOnPodman(t *testing.T) {
	testbed.SkipUnlessLong(t)
	podman := testbed.StartPodman(t)
	podman.LoadImage()
	twin := testbed.StartPodman(t)

	t.Run("outlive what happens to them", func(t *testing.T) {
		s := newPodmanSite(t, podman, "CREATE INDEX FOR (o:Order) ON (o.at)")
		s.enableSnapshots(1)
		s.dockerCLI("volume", "create", "strangers")
		s.dockerCLI("run", "--name", "strangers", "--entrypoint", "true", "--label", "coldgraph.archive=another",
			"--label", "coldgraph.snapshot=q2", testbed.Image(t))
		s.outliveWhatHappens()
		s.dockerCLI("volume", "inspect", "strangers")
		s.dockerCLI("container", "inspect", "strangers")

		// An engine with the same host name and data folder does not take the snapshot for its own, and lost.
		s.withEnv("DOCKER_HOST", twin.Host).snapshot(snapshot.Active, "show", "q1")
		s.snapshot(snapshot.Terminated, "terminate", "q1")
		s.requireSnapshots(0)
	})

	t.Run("share their classes", func(t *testing.T) {
		s := newPodmanSite(t, podman)
		s.enableSnapshots(1)
		s.sharesClasses()
	})

	t.Run("skip a port that is taken, and expire with no process running", func(t *testing.T) {
		s := newPodmanSite(t, podman)
		firstPort, _, _ := strings.Cut(s.enableSnapshots(2), "-")
		s.dockerCLI("run", "--detach", "--publish", net.JoinHostPort(podman.IP, firstPort)+":80",
			"--entrypoint", "sleep", testbed.Image(t), "1h")
		// Doctor would try to listen on the engine's address, which this host does not have.
		s.withEnv("COLDGRAPH_SNAPSHOTS_BIND", "0.0.0.0").expectFindings(exitOK,
			"Docker/engine ok Podman", "Docker/image ok", "Docker/ports warning 1 of 2 pairs are held")

		s.snapshot(snapshot.Active, "create", "brief", "--all", "--retain", "15s")
		brief := s.snapshot(snapshot.Active, "extend", "brief", "--retain", "25s")
		if strings.Contains(brief.URL, ":"+firstPort+"/") {
			t.Errorf("it is on the port that was taken: %s", brief.URL)
		}
		s.awaitNoRunningContainer()
		if time.Now().Before(*brief.Expires) {
			t.Errorf("it stopped before %s", brief.Expires)
		}
		s.snapshot(snapshot.Terminated, "show", "brief")
		s.requireSnapshots(0)
	})
}
