package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestSnapshotFailuresAreOneLineAndLeaveNothing(t *testing.T) {
	s := newOrdersSite(t)
	firstPort, lastPort, _ := strings.Cut(s.enableSnapshots(2), "-")
	fails := func(attempt *site, phrases ...string) {
		t.Helper()
		p := attempt.run(exitFailed, "snapshot", "create", "q1", "--all").says(phrases...)
		if strings.Contains(p.stderr.String(), "ERR") || strings.Contains(p.stderr.String(), "opensesame") {
			t.Errorf("it says too much:\n%s", &p.stderr)
		}
		s.requireSnapshots(0)
		if failed := s.snapshot(snapshot.Failed, "show", "q1"); !strings.Contains(failed.Error, phrases[0]) {
			t.Errorf("the record says %q", failed.Error)
		}
	}

	var loggedIn atomic.Bool
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ada" || password != "opensesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		loggedIn.Store(true)
		http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`, http.StatusNotFound)
	}))
	defer registry.Close()
	missingImage := s.withEnv(
		"COLDGRAPH_SNAPSHOTS_IMAGE", registry.Listener.Addr().String()+"/neo4j:missing",
		"COLDGRAPH_SNAPSHOTS_REGISTRY_USER", "ada",
		"COLDGRAPH_SNAPSHOTS_REGISTRY_PASSWORD", "opensesame")
	fails(missingImage, "cannot be pulled", "snapshots.image")
	if !loggedIn.Load() {
		t.Error("the registry saw no login")
	}

	fails(s.withEnv("COLDGRAPH_SNAPSHOTS_DOCKER_HOST", "unix://"+filepath.Join(s.dir, "none")),
		"cannot reach Docker", "snapshots.docker_host")
	fails(s.withEnv("COLDGRAPH_SNAPSHOTS_NETWORK", s.archive.Prefix), "has no network", "snapshots.network")
	host, certificates := dockerOverTLS(t)
	fails(s.withEnv("DOCKER_HOST", byName(host), "DOCKER_TLS_VERIFY", "1", "DOCKER_CERT_PATH", certificates),
		"x509", "ca.pem")

	s.configure("snapshots: {env: {NEO4J_no_such_setting: '1'}}")
	if !strings.Contains(testbed.Image(t), ":4.") { // 4.4 only warns
		fails(s, "no.such.setting", "snapshots.env")
	}

	for _, port := range []string{firstPort, lastPort} {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		must(t, err)
		defer listener.Close()
	}
	fails(s, "other programs hold", "snapshots.ports")
}

// startBuild returns once the build has logged a phase. It ignores the log up to the words in after.
func (s *site) startBuild(after, phase string) *process {
	p := s.start("snapshot", "create", "q1", "--from", "2020-Q1", "--to", "2020-Q1")
	p.awaitLog(phase, func(log string) bool {
		_, since, _ := strings.Cut(log, after)
		return strings.Contains(since, phase)
	})
	return p
}

func TestSnapshotOutlivesWhatHappensToIt(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newOrdersSite(t, "CREATE INDEX FOR (o:Order) ON (o.at)")
	s.enableSnapshots(1)
	s.outliveWhatHappens()
}

// outliveWhatHappens ends builds of the snapshot q1 in every way, and then its container. It leaves q1 active. The
// archive must have an index, so that a build has every phase.
func (s *site) outliveWhatHappens() {
	t := s.t
	phases := []string{"importing", "creating indexes", "starting read-only", "verifying"}

	interrupted := s.startBuild("", "importing")
	_ = interrupted.Process.Signal(os.Interrupt)
	interrupted.expect(exitInterrupted)
	s.requireSnapshots(0)
	s.snapshot(snapshot.Terminated, "show", "q1")

	overtaken := s.startBuild("", "importing")
	s.snapshot(snapshot.Terminated, "terminate", "q1")
	overtaken.expect(exitFailed).says("terminated before it was ready")
	s.requireSnapshots(0)

	after := ""
	for _, phase := range phases {
		s.startBuild(after, phase).kill()
		s.awaitNoRunningContainer()
		after = "is gone" // until its claim lapses, the phase of the killed process is shown
	}
	first := s.snapshot(snapshot.Active, "create", "q1", "--from", "2020-Q1", "--to", "2020-Q1")
	serves := func(shown snapshot.Snapshot) {
		t.Helper()
		s.requireSnapshots(1)
		orders := testbed.Connect(t, first.BoltURL, first.Password).Int("MATCH (o:Order) RETURN count(o)")
		if orders != 3 || !shown.Expires.Equal(*first.Expires) {
			t.Fatalf("%d orders in %+v", orders, shown)
		}
	}
	serves(first)

	s.dockerCLI("kill", s.listDocker("container")[0])
	serves(s.snapshot(snapshot.Active, "show", "q1"))

	s.dockerCLI("rm", "--force", s.listDocker("container")[0])
	s.run(exitOK, "snapshot", "show", "q1").
		says("waiting for an agent", "its container was removed", "coldgraph snapshot rebuild q1")
	s.requireSnapshots(0)
	serves(s.snapshot(snapshot.Active, "rebuild", "q1"))
}
