package agent_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestAgentsNeverBuildTheSameSnapshot(t *testing.T) {
	f := newFixture(t)
	shared := newFakeEngine("a")
	other := newFakeEngine("b")
	f.Settings.Ports = f.Settings.Ports[:3]
	names := []string{"s1", "s2", "s3", "s4", "s5", "s6"}
	f.request(names...)
	f.run(f.newAgent(shared))
	f.run(f.newAgent(shared))
	f.run(f.newAgent(other))
	for _, name := range names {
		f.await(name, snapshot.Active)
	}
	if shared.buildCount() != 3 || other.buildCount() != 3 {
		t.Errorf("%d and %d builds, want 3 on each engine", shared.buildCount(), other.buildCount())
	}
}

func TestADeadAgentsBuildIsTakenOver(t *testing.T) {
	f := newFixture(t)
	f.lease = shortLease
	first := newFakeEngine("a")
	first.stalled = true
	setCutOff := f.runBehindProxy(first)
	f.request("q1")
	f.await("q1", "importing")
	setCutOff(true)
	f.await("q1", snapshot.WaitingForAgent)
	f.waitUntil("no agent is alive", func() bool {
		alive, err := f.Agents(t.Context())
		return err == nil && len(alive) == 0
	})

	second := newFakeEngine("b")
	f.run(f.newAgent(second))
	takenOver := f.await("q1", snapshot.Active)

	// The first agent was only slow. It finishes its build, which must not count.
	first.locked(func() { first.stalled = false })
	setCutOff(false)
	f.waitUntil("it has removed its container", func() bool { return len(first.all()) == 0 })
	got := f.get("q1")
	if got.Status != snapshot.Active || !got.Expires.Equal(*takenOver.Expires) || len(second.all()) != 1 {
		t.Errorf("got %+v and %v", got, second.all())
	}
}

func TestASnapshotThatKillsItsAgentsFails(t *testing.T) {
	f := newFixture(t)
	f.lease = shortLease
	engine := newFakeEngine("a")
	engine.stalled = true
	f.request("q1")
	for f.get("q1").Status == snapshot.InProgress {
		buildsBefore := engine.buildCount()
		setCutOff := f.runBehindProxy(engine)
		f.waitUntil("it builds or gives up", func() bool {
			return engine.buildCount() > buildsBefore || f.get("q1").Status == snapshot.Failed
		})
		setCutOff(true)
	}
	f.tidy(engine)
	if got := f.get("q1"); !strings.Contains(got.Error, "5 attempts") || len(engine.all()) != 0 {
		t.Errorf("got %+v and %v", got, engine.all())
	}
}

func TestABuildThatLosesItsContainerIsRepeatedFiveTimes(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	engine.buildErr = fmt.Errorf("%w: the node is short of disk", snapshot.ErrContainerLost)
	f.request("q1")
	f.run(f.newAgent(engine))
	failed := f.await("q1", snapshot.Failed)
	if engine.buildCount() != 5 || !strings.Contains(failed.Error, "short of disk") {
		t.Errorf("got %+v after %d builds", failed, engine.buildCount())
	}
	f.requireNoTrace("failing", engine)
}

func TestABuildEndsWithoutATrace(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	engine.stalled = true

	stop := f.run(f.newAgent(engine))
	f.request("q1")
	f.await("q1", "importing")
	stop()
	if got := f.get("q1"); got.Phase != snapshot.WaitingForAgent {
		t.Fatalf("a stopped agent left %+v", got)
	}
	f.requireNoTrace("a stopped agent", engine)
	if alive, _ := f.Agents(t.Context()); len(alive) != 0 {
		t.Errorf("a stopped agent is alive: %v", alive)
	}

	f.run(f.newAgent(engine))
	f.await("q1", "importing")
	f.Must(f.Terminate(t.Context(), "q1"))
	f.await("q1", snapshot.Terminated)
	f.requireNoTrace("terminating", engine)

	engine.locked(func() { engine.buildErr = errors.New("the disk is full") })
	f.request("q1")
	if failed := f.await("q1", snapshot.Failed); failed.Error != "the disk is full" {
		t.Errorf("got %+v", failed)
	}
	f.requireNoTrace("failing", engine)
}
