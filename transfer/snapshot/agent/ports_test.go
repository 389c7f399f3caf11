package agent_test

import (
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestTheSixthWaitsItsTurn(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	f.request("s1", "s2", "s3", "s4", "s5", "s6", "s7")
	f.run(f.newAgent(engine))

	// There are five pairs of ports by default.
	passwords := map[string]bool{}
	for _, name := range []string{"s1", "s2", "s3", "s4", "s5"} {
		passwords[f.await(name, snapshot.Active).Password] = true
	}
	if len(passwords) != 5 {
		t.Errorf("five snapshots have %d different passwords", len(passwords))
	}
	f.await("s6", snapshot.WaitingForPort)

	freedURL := f.get("s3").BoltURL
	f.Must(f.Terminate(t.Context(), "s3"))
	if sixth := f.await("s6", snapshot.Active); sixth.BoltURL != freedURL {
		t.Errorf("the sixth is at %s, want %s", sixth.BoltURL, freedURL)
	}
	if seventh := f.get("s7"); seventh.Status != snapshot.InProgress || len(engine.all()) != 5 {
		t.Errorf("the seventh is %+v, with the containers %v", seventh, engine.all())
	}
}

func TestPortsOfOtherProgramsAreSkipped(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	engine.foreignPorts = f.Settings.Ports[:4]
	f.run(f.newAgent(engine))
	f.request("first")
	if first := f.await("first", snapshot.Active); !strings.HasSuffix(first.BoltURL, ":7584") {
		t.Errorf("got %+v, want the fifth pair", first)
	}
	f.request("second")
	f.await("second", snapshot.WaitingForPort)

	// Once other programs use every pair, waiting is pointless.
	engine.locked(func() { engine.foreignPorts = f.Settings.Ports })
	f.Must(f.Terminate(t.Context(), "first"))
	if second := f.await("second", snapshot.Failed); !strings.Contains(second.Error, "snapshots.ports") {
		t.Errorf("got %+v", second)
	}
	f.requireNoTrace("finding no port", engine)

	engine.locked(func() { engine.foreignPorts = nil })
	f.Must(f.Rebuild(t.Context(), "second"))
	f.await("second", snapshot.Active)
}

func TestWithoutPortsMaxActiveLimits(t *testing.T) {
	f := newFixture(t)
	f.Settings.Ports = nil
	f.Settings.MaxActive = 2
	engine := newFakeEngine("a")
	f.request("s1", "s2", "s3")
	f.run(f.newAgent(engine))
	f.await("s1", snapshot.Active)
	if second := f.await("s2", snapshot.Active); second.Password != "" || second.URL != second.GatewayURL {
		t.Errorf("without ports, a snapshot is %+v", second)
	}
	f.await("s3", snapshot.WaitingForRoom)

	f.Must(f.Terminate(t.Context(), "s1"))
	f.await("s3", snapshot.Active)
	for _, container := range engine.all() {
		if container.Ports.IsPublished() {
			t.Errorf("%s publishes %v", container.Snapshot, container.Ports)
		}
	}
}
