package snapshot_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const shortLease = 2 * time.Second

func TestTheSixthWaitsItsTurn(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	f.request("s1", "s2", "s3", "s4", "s5", "s6", "s7")
	f.run(f.agent(engine))
	passwords := map[string]bool{}
	for _, name := range []string{"s1", "s2", "s3", "s4", "s5"} {
		passwords[f.await(name, snapshot.Active).Password] = true
	}
	f.await("s6", snapshot.WaitingForPort)
	freed := f.get("s3").BoltURL
	f.must(f.Terminate(t.Context(), "s3"))
	if s := f.await("s6", snapshot.Active); s.BoltURL != freed || f.get("s7").Status != snapshot.InProgress || len(passwords) != 5 || len(engine.all()) != 5 {
		t.Errorf("got %+v, %d passwords and %v", s, len(passwords), engine.all())
	}
}

func TestPortsOfOtherProgramsAreSkipped(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	engine.foreign = f.Settings.Ports[:4]
	f.run(f.agent(engine))
	f.request("first")
	if s := f.await("first", snapshot.Active); !strings.HasSuffix(s.BoltURL, ":7584") {
		t.Errorf("got %+v", s)
	}
	f.request("second")
	f.await("second", snapshot.WaitingForPort)

	engine.with(func() { engine.foreign = f.Settings.Ports })
	f.must(f.Terminate(t.Context(), "first"))
	if s := f.await("second", snapshot.Failed); !strings.Contains(s.Error, "snapshots.ports") || len(engine.all())+len(f.files()) != 0 {
		t.Errorf("got %+v, %v and %v", s, engine.all(), f.files())
	}
	engine.with(func() { engine.foreign = nil })
	f.must(f.Rebuild(t.Context(), "second"))
	f.await("second", snapshot.Active)
}

func TestAgentsNeverBuildTheSameSnapshot(t *testing.T) {
	f, a, b := newFleet(t), newFakeEngine("a"), newFakeEngine("b")
	f.Settings.Ports = f.Settings.Ports[:3]
	names := []string{"s1", "s2", "s3", "s4", "s5", "s6"}
	f.request(names...)
	for _, engine := range []*fakeEngine{a, a, b} {
		f.run(f.agent(engine))
	}
	for _, name := range names {
		f.await(name, snapshot.Active)
	}
	if a.built() != 3 || b.built() != 3 {
		t.Errorf("%d and %d builds, want 3 on each engine", a.built(), b.built())
	}
}

func TestADeadAgentsBuildIsTakenOver(t *testing.T) {
	f, a, b := newFleet(t), newFakeEngine("a"), newFakeEngine("b")
	f.lease, a.stalled = shortLease, true
	cutOff := f.runMortal(a)
	f.request("q1")
	f.await("q1", "importing")
	cutOff(true)
	f.await("q1", snapshot.WaitingForAgent)
	f.until("no agent is alive", func() bool { alive, err := f.Agents(t.Context()); return err == nil && len(alive) == 0 })

	f.run(f.agent(b))
	taken := f.await("q1", snapshot.Active)
	// The first was only slow, finishes, and must not count.
	a.with(func() { a.stalled = false })
	cutOff(false)
	f.until("it has removed its container", func() bool { return len(a.all()) == 0 })
	if s := f.get("q1"); s.Status != snapshot.Active || !s.Expires.Equal(*taken.Expires) || len(b.all()) != 1 {
		t.Errorf("got %+v and %v", s, b.all())
	}
}

func TestASnapshotThatKillsItsAgentsFails(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	f.lease, engine.stalled = shortLease, true
	f.request("q1")
	for f.get("q1").Status == snapshot.InProgress {
		before := engine.built()
		cutOff := f.runMortal(engine)
		f.until("it builds or gives up", func() bool { return engine.built() > before || f.get("q1").Status == snapshot.Failed })
		cutOff(true)
	}
	f.check(f.agent(engine).Tidy(t.Context()))
	if s := f.get("q1"); !strings.Contains(s.Error, "5 attempts") || len(engine.all()) != 0 {
		t.Errorf("got %+v and %v", s, engine.all())
	}
}

func TestABuildEndsWithoutATrace(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	engine.stalled = true
	clean := func() bool { return len(engine.all())+len(f.files()) == 0 }
	stop := f.run(f.agent(engine))
	f.request("q1")
	f.await("q1", "importing")
	if stop(); f.get("q1").Phase != snapshot.WaitingForAgent || !clean() {
		t.Fatalf("a stopped agent left %+v, %v and %v", f.get("q1"), engine.all(), f.files())
	}
	if alive, _ := f.Agents(t.Context()); len(alive) != 0 {
		t.Errorf("a stopped agent is alive: %v", alive)
	}

	f.run(f.agent(engine))
	f.await("q1", "importing")
	f.must(f.Terminate(t.Context(), "q1"))
	if f.await("q1", snapshot.Terminated); !clean() {
		t.Fatalf("terminating left %v and %v", engine.all(), f.files())
	}

	engine.with(func() { engine.failure = errors.New("the disk is full") })
	f.request("q1")
	if s := f.await("q1", snapshot.Failed); s.Error != "the disk is full" || !clean() {
		t.Errorf("failing left %+v, %v and %v", s, engine.all(), f.files())
	}
}

func TestALostContainerComesBack(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	f.Settings.Ports = f.Settings.Ports[:1]
	stop := f.run(f.agent(engine))
	f.request("q1")
	first := f.await("q1", snapshot.Active)
	stop()
	same := func(builds int) {
		t.Helper()
		f.until("it is built", func() bool { return engine.built() == builds })
		s := f.await("q1", snapshot.Active)
		if all := engine.all(); len(all) != 1 || all[0].Stopped || s.URL != first.URL || s.Password != first.Password || !s.Expires.Equal(*first.Expires) {
			t.Fatalf("got %+v and %v, want %+v", s, all, first)
		}
	}

	engine.setStopped(engine.all()[0], true)
	f.check(f.agent(newFakeEngine("another")).Tidy(t.Context()))
	f.check(f.agent(engine).Tidy(t.Context()))
	same(1)

	f.check(engine.Remove(t.Context(), engine.all()[0]))
	f.check(f.agent(engine).Tidy(t.Context()))
	if s := f.get("q1"); s.Phase != snapshot.WaitingForAgent || !strings.Contains(strings.Join(s.Warnings, ""), "removed") {
		t.Errorf("got %+v", s)
	}
	f.run(f.agent(engine))
	same(2)

	engine.with(func() { engine.broken = errors.New("the store is damaged") })
	engine.setStopped(engine.all()[0], true)
	same(3)
}

func TestExpiryAndExtension(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	f.Settings.KeepCSV = true
	f.check(os.Mkdir(filepath.Join(f.Settings.WorkDir, "mine"), 0o700))
	stop := f.run(f.agent(engine))
	f.request("long")
	week := *f.await("long", snapshot.Active).Expires
	if s := f.must(f.Extend(t.Context(), "long", "1h")); !s.Expires.Equal(week) || s.Pending {
		t.Errorf("a shorter extension gave %+v", s)
	}
	f.must(f.Extend(t.Context(), "long", "30d"))
	if s := f.await("long", snapshot.Active); time.Until(*s.Expires).Round(time.Hour) != 30*24*time.Hour || !engine.expiry("long").Equal(*s.Expires) {
		t.Errorf("got %+v, and the container stops at %s", s, engine.expiry("long"))
	}

	f.must(f.Create(t.Context(), snapshot.Request{Name: "brief", All: true, Retain: "2s"}))
	f.until("it has been active", func() bool { return f.get("brief").Expires != nil })
	stop()
	f.until("it reads as terminated with no agent", func() bool { return f.get("brief").Status == snapshot.Terminated })
	f.check(f.agent(engine).Tidy(t.Context()))
	if s := f.get("brief"); s.Pending || s.Password != "" || len(engine.all()) != 1 || !slices.Equal(f.files(), []string{"long", "mine"}) {
		t.Errorf("got %+v, %v and %v", s, engine.all(), f.files())
	}
}

func TestOnlyThisArchivesStraysAreRemoved(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	f.run(f.agent(engine))
	f.request("q1")
	f.await("q1", snapshot.Active)
	ours := engine.all()[0]
	engine.setStopped(snapshot.Container{Snapshot: "q1", Build: "twin", ArchiveID: "another cluster"}, false)
	engine.setStopped(snapshot.Container{Snapshot: "q1", Build: "older", ArchiveID: ours.ArchiveID}, false)
	engine.setStopped(snapshot.Container{Snapshot: "unknown", Build: "stray", ArchiveID: ours.ArchiveID}, false)
	f.check(os.Mkdir(filepath.Join(f.Settings.WorkDir, "q1."+ours.ArchiveID+".aaaaaaaaaaaaaaaa"), 0o700))
	f.check(f.agent(engine).Tidy(t.Context()))
	left := slices.DeleteFunc(engine.all(), func(c snapshot.Container) bool { return c == ours })
	if len(engine.all()) != 2 || left[0].Build != "twin" || len(f.files()) != 0 {
		t.Errorf("left %v and %v", engine.all(), f.files())
	}
}

func TestACommandBuildsOnlyItsOwn(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	f.request("other", "mine")
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- f.agent(engine).RunFor(ctx, "mine") }()
	f.await("mine", snapshot.Active)
	stop()
	if f.check(<-ended); f.get("other").Phase != snapshot.WaitingForAgent {
		t.Errorf("got %+v", f.get("other"))
	}
}

func TestAnAgentOutlastsItsEngine(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	engine.down = errors.New("cannot reach Docker")
	agent := f.agent(engine)
	f.run(agent)
	f.request("q1")
	f.until("the heartbeat names the problem", func() bool {
		alive, _ := f.Agents(t.Context())
		return len(alive) == 1 && alive[0].Problem == "cannot reach Docker" && agent.Health() != nil
	})
	engine.with(func() { engine.down = nil })
	f.await("q1", snapshot.Active)
}

func TestRepliesAreOwedUntilTheyAreSent(t *testing.T) {
	f, engine := newFleet(t), newFakeEngine("a")
	f.lease = shortLease
	sent := make(chan snapshot.Reply, 20)
	next := func(kind snapshot.ReplyKind) (reply snapshot.Reply) {
		t.Helper()
		f.until("a reply comes", func() bool { return len(sent) > 0 })
		if reply = <-sent; reply.Kind != kind {
			t.Fatalf("got %+v, want %s", reply, kind)
		}
		return reply
	}
	request := firstQuarter("q1")
	request.Reply = true
	f.must(f.Create(t.Context(), request))
	f.request("unasked")
	stop := f.run(f.agent(engine)) // it has no broker
	f.await("q1", snapshot.Active)
	f.await("unasked", snapshot.Active)
	stop()

	agent := f.agent(engine)
	var outage sync.Once
	agent.Reply = func(_ context.Context, reply snapshot.Reply) (err error) {
		if outage.Do(func() { err = errors.New("the broker is down") }); err == nil {
			sent <- reply
		}
		return err
	}
	stop = f.run(agent)
	created := next(snapshot.ReplyCreated)
	if created.Name != "q1" || created.BaseURL != "http://localhost:7575" || created.BoltPort != 7576 {
		t.Errorf("got %+v", created)
	}
	f.must(f.Rebuild(t.Context(), "q1"))
	if rebuilt := next(snapshot.ReplyCreated); rebuilt.ContainerID == created.ContainerID || rebuilt.BaseURL != created.BaseURL {
		t.Errorf("got %+v after %+v", rebuilt, created)
	}
	stop()
	for _, container := range engine.all() {
		engine.setStopped(container, container.Snapshot == "q1")
	}
	engine.with(func() { engine.restarting = func() { _, _ = f.Create(t.Context(), request) } })
	f.run(agent)
	next(snapshot.ReplyCreated) // for the request that came during the restart
	f.must(f.RemoveContainer(t.Context(), created.ContainerID))
	if removed := next(snapshot.ReplyRemoved); removed.ContainerID != created.ContainerID || len(engine.all()) != 1 {
		t.Errorf("got %+v with %v", removed, engine.all())
	}

	engine.with(func() { engine.failure = errors.New("the disk is full") })
	f.must(f.Create(t.Context(), request))
	if failed := next(snapshot.ReplyFailed); failed.Message != "the disk is full" {
		t.Errorf("got %+v", failed)
	}
	if _, err := f.RemoveContainer(t.Context(), created.ContainerID); !errors.Is(err, snapshot.ErrNotFound) {
		t.Errorf("an old id finds the new holder of the name: %v", err)
	}
}
