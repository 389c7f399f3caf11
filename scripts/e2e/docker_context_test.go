package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// useOwnContexts leaves the choice of the engine to an empty DOCKER_CONFIG, and returns that folder.
func (s *site) useOwnContexts() (dir string) {
	dir = s.t.TempDir()
	s.env = slices.DeleteFunc(slices.Clone(s.env), func(variable string) bool {
		return strings.HasPrefix(variable, "DOCKER_") || strings.HasPrefix(variable, "COLDGRAPH_SNAPSHOTS_DOCKER_HOST=")
	})
	s.setEnv("DOCKER_CONFIG", dir)
	return dir
}

// dockerContext runs `docker context` with the site's variables.
func (s *site) dockerContext(args ...string) string {
	s.t.Helper()
	command := exec.Command("docker", append([]string{"context"}, args...)...)
	command.Env = s.env
	out, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("docker context %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// The site has no source, so doctor finds a fault each time.
func TestTheEngineIsTheOneThatTheDockerCommandUses(t *testing.T) {
	s := newBareSite(t)
	s.useDocker()
	dir := s.useOwnContexts()
	secured, certificates := dockerOverTLS(t)
	stopped := "unix://" + filepath.Join(dir, "none")
	s.dockerContext("create", "secured", "--docker",
		fmt.Sprintf("host=%s,ca=%[2]s/ca.pem,cert=%[2]s/cert.pem,key=%[2]s/key.pem", secured, certificates))
	s.dockerContext("create", "stopped", "--docker", "host="+stopped)
	s.dockerContext("create", "unchecked", "--docker", "skip-tls-verify=true,host="+secured)
	s.dockerContext("use", "secured")

	agrees := func(s *site, status string) {
		t.Helper()
		host := s.dockerContext("inspect", "--format", "{{.Endpoints.docker.Host}}")
		s.expectFindings(exitFailed, "Docker/engine "+status+" at "+host)
	}
	agrees(s, "ok")
	agrees(s.withEnv("DOCKER_CONTEXT", "stopped"), "fault")
	agrees(s.withEnv("DOCKER_HOST", stopped), "fault")
	agrees(s.withEnv("DOCKER_CONTEXT", "stopped", "DOCKER_HOST", dockerHost()), "ok")
	s.withEnv("DOCKER_HOST", stopped, "COLDGRAPH_SNAPSHOTS_DOCKER_HOST", dockerHost()).
		expectFindings(exitFailed, "Docker/engine ok at "+dockerHost())

	s.withEnv("DOCKER_CONTEXT", "unchecked").expectFindings(exitFailed,
		"Docker/engine fault x509", "Docker/engine fault docker context update")
	s.withEnv("DOCKER_CONTEXT", "missing").expectFindings(exitFailed, "Docker/engine fault has no such context")

	// The current context was not chosen for coldgraph, so a host that only archives goes on without it.
	s.dockerContext("use", "stopped")
	s.expectFindings(exitFailed, "Docker/engine warning (context stopped)", "Docker/engine warning docker context use")
}

// sshStub runs the remote command here, and on the engine of the tests. It gets: OPTION... -- HOST COMMAND
// It refuses only after the first request, since Docker's client drops the message of a command that ends before.
const sshStub = `#!/bin/sh
while [ "$1" != -- ]; do shift; done
[ "$2" = localhost ] || { read -r _; echo "Permission denied (publickey)." >&2; exit 255; }
shift 2
DOCKER_HOST=$TEST_ENGINE exec sh -c "exec $*"
`

func TestASnapshotOverSSH(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newOrdersSite(t, "CREATE INDEX FOR (o:Order) ON (o.at)")
	s.enableSnapshots(1)
	dir := s.useOwnContexts()
	must(t, os.WriteFile(filepath.Join(dir, "ssh"), []byte(sshStub), 0o700))
	s.setEnv("PATH", dir+":"+os.Getenv("PATH"))
	s.setEnv("TEST_ENGINE", dockerHost())
	s.withEnv("COLDGRAPH_SNAPSHOTS_DOCKER_HOST", "ssh://ada@elsewhere").expectFindings(exitFailed,
		"Docker/engine fault Permission denied", "Docker/engine fault docker --host ssh://ada@elsewhere version")

	s.dockerContext("create", "remote", "--docker", "host=ssh://ada@localhost")
	s.dockerContext("use", "remote")
	s.startBuild("", "importing").kill()
	s.awaitNoRunningContainer()
	shown := s.snapshot(snapshot.Active, "create", "q1", "--from", "2020-Q1", "--to", "2020-Q1")
	requireCount(t, testbed.Connect(t, shown.BoltURL, shown.Password), "(:Order)", 3)
	s.snapshot(snapshot.Terminated, "terminate", "q1")
	s.requireSnapshots(0)
}
