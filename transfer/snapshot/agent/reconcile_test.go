package agent_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestALostContainerComesBack(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	f.Settings.Ports = f.Settings.Ports[:1]
	stop := f.run(f.newAgent(engine))
	f.request("q1")
	original := f.await("q1", snapshot.Active)
	stop()

	requireBackAfter := func(builds int) {
		t.Helper()
		f.waitUntil("it is built", func() bool { return engine.buildCount() == builds })
		got := f.await("q1", snapshot.Active)
		if containers := engine.all(); len(containers) != 1 || containers[0].Stopped {
			t.Fatalf("got the containers %v, want one that runs", containers)
		}
		if got.URL != original.URL || got.Password != original.Password || !got.Expires.Equal(*original.Expires) {
			t.Fatalf("got %+v, want %+v", got, original)
		}
	}

	// A stopped container is started again, and an agent of another engine leaves it alone.
	engine.stop("q1")
	f.tidy(newFakeEngine("another"))
	f.tidy(engine)
	requireBackAfter(1)

	// A removed container needs a build, which Tidy does not do.
	f.Check(engine.Remove(t.Context(), engine.all()[0]))
	f.tidy(engine)
	queued := f.get("q1")
	if queued.Phase != snapshot.WaitingForAgent || !strings.Contains(strings.Join(queued.Warnings, ""), "removed") {
		t.Errorf("got %+v", queued)
	}
	f.run(f.newAgent(engine))
	requireBackAfter(2)

	// A container that does not start again needs a build too.
	engine.locked(func() { engine.restartErr = errors.New("the store is damaged") })
	engine.stop("q1")
	requireBackAfter(3)
}

// Such a container stays for as long as its host is down.
func TestAContainerThatIsBeingRemovedNeitherServesNorIsGone(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	f.Settings.Ports = nil
	beginRemoval := func() {
		for _, container := range engine.all() {
			container.Removing = true
			engine.put(container)
		}
	}
	stop := f.run(f.newAgent(engine))
	f.request("q1")
	f.await("q1", snapshot.Active)
	beginRemoval()
	f.waitUntil("it is built again", func() bool { return engine.buildCount() == 2 })
	f.await("q1", snapshot.Active)
	stop()

	f.Must(f.Terminate(t.Context(), "q1"))
	beginRemoval()
	f.tidy(engine)
	if got := f.get("q1"); !got.StillRuns || !got.Pending {
		t.Errorf("while its container is there, got %+v", got)
	}
	for _, container := range engine.all() {
		f.Check(engine.Remove(t.Context(), container))
	}
	f.tidy(engine)
	if got := f.get("q1"); got.StillRuns || got.Pending {
		t.Errorf("once its container is gone, got %+v", got)
	}
}

func TestExpiryAndExtension(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	f.Settings.KeepCSV = true
	f.Check(os.Mkdir(filepath.Join(f.Settings.WorkDir, "mine"), 0o700))
	stop := f.run(f.newAgent(engine))

	f.request("long")
	inAWeek := *f.await("long", snapshot.Active).Expires
	if got := f.Must(f.Extend(t.Context(), "long", "1h")); !got.Expires.Equal(inAWeek) || got.Pending {
		t.Errorf("a shorter extension gave %+v", got)
	}
	f.Must(f.Extend(t.Context(), "long", "30d"))
	extended := *f.await("long", snapshot.Active).Expires
	if time.Until(extended).Round(time.Hour) != 30*24*time.Hour || !engine.expiry("long").Equal(extended) {
		t.Errorf("it expires at %s, and the container stops at %s", extended, engine.expiry("long"))
	}

	f.Must(f.Create(t.Context(), snapshot.Request{Name: "brief", All: true, Retain: "2s"}))
	f.waitUntil("it has been active", func() bool { return f.get("brief").Expires != nil })
	stop()
	f.waitUntil("it reads as terminated with no agent", func() bool {
		return f.get("brief").Status == snapshot.Terminated
	})
	f.tidy(engine)
	if expired := f.get("brief"); expired.Pending || expired.Password != "" {
		t.Errorf("got %+v", expired)
	}
	if len(engine.all()) != 1 || !slices.Equal(f.files(), []string{"long", "mine"}) {
		t.Errorf("left %v and %v", engine.all(), f.files())
	}
}

func TestOnlyThisArchivesStraysAreRemoved(t *testing.T) {
	f := newFixture(t)
	engine := newFakeEngine("a")
	f.run(f.newAgent(engine))
	f.request("q1")
	f.await("q1", snapshot.Active)
	ours := engine.all()[0]

	foreign := snapshot.Container{Snapshot: "q1", Build: "foreign", ArchiveID: "another cluster"}
	engine.put(foreign)
	engine.put(snapshot.Container{Snapshot: "q1", Build: "older", ArchiveID: ours.ArchiveID})
	engine.put(snapshot.Container{Snapshot: "unknown", Build: "stray", ArchiveID: ours.ArchiveID})
	f.Check(os.Mkdir(filepath.Join(f.Settings.WorkDir, "q1."+ours.ArchiveID+".aaaaaaaaaaaaaaaa"), 0o700))
	f.tidy(engine)

	left := engine.all()
	if len(left) != 2 || !slices.Contains(left, ours) || !slices.Contains(left, foreign) || len(f.files()) != 0 {
		t.Errorf("left %v and %v", left, f.files())
	}
}
