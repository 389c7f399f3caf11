package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// enableSnapshots gives the site an image and ports for count snapshots, and removes what is left of them in the end.
func (s *site) enableSnapshots(count int) (ports string) {
	ports = testbed.FreePorts(s.t, 2*count)
	s.setEnv("COLDGRAPH_SNAPSHOTS_IMAGE", testbed.Image(s.t))
	s.setEnv("COLDGRAPH_SNAPSHOTS_PORTS", ports)
	s.t.Cleanup(func() {
		for _, id := range s.listDocker("container", "--all") {
			s.dockerCLI("rm", "--force", "--volumes", id)
		}
		for _, name := range s.listDocker("volume") {
			s.dockerCLI("volume", "rm", name)
		}
	})
	return ports
}

func (s *site) dockerCLI(args ...string) string {
	s.t.Helper()
	out, err := exec.Command("docker", args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("docker %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// listDocker lists the running containers, or the volumes, that carry the label of the site's archive.
func (s *site) listDocker(kind string, more ...string) []string {
	s.t.Helper()
	args := []string{kind, "ls", "--quiet", "--filter", "label=coldgraph.archive=" + s.archive.Prefix}
	return strings.Fields(s.dockerCLI(append(args, more...)...))
}

func (s *site) awaitNoRunningContainer() {
	s.t.Helper()
	eventually(s.t, "the snapshot's container has stopped", func() bool { return len(s.listDocker("container")) == 0 })
}

// requireSnapshots requires the containers and volumes of exactly this many snapshots, and no work files.
func (s *site) requireSnapshots(snapshots int) {
	s.t.Helper()
	containers := s.listDocker("container", "--all")
	volumes := s.listDocker("volume")
	files, _ := os.ReadDir(filepath.Join(s.dir, "work"))
	if len(containers) != snapshots || len(volumes) != 2*snapshots || len(files) != 0 {
		s.t.Fatalf("for %d snapshots there are the containers %v, the volumes %v and the files %v",
			snapshots, containers, volumes, files)
	}
}

// snapshot runs a snapshot command that must succeed and leave that status.
func (s *site) snapshot(want snapshot.Status, args ...string) snapshot.Snapshot {
	s.t.Helper()
	shown := decode[snapshot.Snapshot](s.run(exitOK, append([]string{"snapshot", "--json"}, args...)...))
	if shown.Status != want {
		s.t.Fatalf("snapshot %v: got %+v, want %s", args, shown, want)
	}
	return shown
}

// newOrdersSite has twelve orders of one customer in its archive, one for each month of 2020.
func newOrdersSite(t *testing.T, schema ...string) *site {
	s := newSite(t, "archive: {before: 2021, rules: [{label: Order, time: at}]}")
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run("CREATE (c:Customer {name: 'Ada'}) WITH c UNWIND range(1, 12) AS month " +
			"CREATE (:Order {at: date({year: 2020, month: month})})-[:BY]->(c)")
		for _, statement := range schema {
			source.Run(statement)
		}
		s.run(exitOK, "archive")
	})
	return s
}

// useDocker gives the site the Docker engine of the tests, and returns the first of four free ports.
func (s *site) useDocker() string {
	s.setEnv("COLDGRAPH_SNAPSHOTS_IMAGE", testbed.Image(s.t))
	host, err := exec.Command("docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Output()
	must(s.t, err)
	ports := testbed.FreePorts(s.t, 4)
	s.setEnv("COLDGRAPH_SNAPSHOTS_DOCKER_HOST", string(host))
	s.setEnv("COLDGRAPH_SNAPSHOTS_PORTS", ports)
	first, _, _ := strings.Cut(ports, "-")
	return first
}
