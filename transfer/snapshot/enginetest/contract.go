// Package enginetest holds a real engine to the contract of snapshot.Engine. Every engine runs the same tests.
package enginetest

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A Subject is the engine under test. Its other functions go round the engine, as an operator would.
type Subject struct {
	// Open returns a new client, which is closed when the test ends.
	Open func(t *testing.T, settings config.Snapshots, prefix string) snapshot.Engine
	// Exec runs a command in a container. It may fail, since the command may stop the container.
	Exec func(id string, command ...string) error
	// TakeAway removes a container.
	TakeAway func(id string) error
}

// Run runs the tests of the contract.
func Run(t *testing.T, s Subject) {
	testbed.SkipUnlessLong(t)
	t.Run("a build serves until it is removed", s.servesUntilRemoved)
	t.Run("a server that has crashed is restarted", s.restarts)
	t.Run("it stops at its latest expiry with no client", s.expires)
	for _, phase := range []string{"importing", "starting read-only"} {
		t.Run("a build that is abandoned while "+phase+" stops", func(t *testing.T) { s.stopsWhenAbandoned(t, phase) })
		t.Run("a container that is taken away while "+phase+" is lost", func(t *testing.T) { s.isLost(t, phase) })
	}
	t.Run("a wrong setting is named", s.namesAWrongSetting)
	t.Run("too little memory is named", s.namesTooLittleMemory)
	t.Run("a missing image is named", s.namesAMissingImage)
	t.Run("an image that declares Enterprise is refused", s.refusesEnterprise)
	t.Run("a file that cannot be read fails the build", s.failsOnAnUnreadableFile)
}

func (s Subject) engineFor(b *Build) snapshot.Engine { return s.Open(b.t, b.Settings, b.Prefix) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireFailure(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil || errors.Is(err, snapshot.ErrContainerLost) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want a final error in one line", err)
	}
	t.Log(err)
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("it does not say %q", phrase)
		}
	}
}

func (s Subject) servesUntilRemoved(t *testing.T) {
	const text = "a $(FIRST) and $$"
	b := NewBuild(t)
	b.Snapshot = "_Longest_Name" + strings.Repeat("-", 50)
	b.Settings.Env = map[string]string{"FIRST": "1", "NEO4J_browser_post__connect__cmd": text}
	engine := s.engineFor(b)
	built := b.Run(engine)
	graph := b.RequireServing(built.Address, built.Err)

	setting := graph.Run("CALL dbms.listConfig('browser.post_connect_cmd') YIELD value RETURN value")[0]["value"]
	if setting != text {
		t.Errorf("a variable arrives as %q", setting)
	}
	if _, err := graph.TryAs(snapshot.User, "another password", "RETURN 1"); err == nil {
		t.Error("it takes another password")
	}
	page, err := http.Get("http://" + built.Address.HTTP + "/browser/")
	must(t, err)
	defer page.Body.Close()
	if page.StatusCode != http.StatusOK || built.Server.StoreID == "" || built.Server.Version == "" {
		t.Errorf("Browser answers %s, and the build gave %+v", page.Status, built)
	}

	// Another agent sees the same, and one of another archive sees nothing.
	other := s.engineFor(b)
	want := b.Container
	want.ID = built.ID
	want.Address = built.Address
	if got, _ := b.Listed(other); got != want {
		t.Errorf("it is listed as %+v, want %+v", got, want)
	}
	first, err := engine.Identify(t.Context())
	must(t, err)
	if second, err := other.Identify(t.Context()); first == "" || first != second {
		t.Errorf("the identities are %q and %q, %v", first, second, err)
	}
	stranger := s.Open(t, b.Settings, b.Prefix+"-")
	if got, found := b.Listed(stranger); found {
		t.Errorf("another archive sees %+v", got)
	}
	must(t, stranger.Prune(t.Context()))
	must(t, other.Prune(t.Context()))
	b.RequireServing(built.Address, nil)

	must(t, other.Remove(t.Context(), snapshot.Container{Snapshot: b.Snapshot, Build: b.Build}))
	if got, found := b.Listed(engine); found && !got.Removing {
		t.Errorf("%+v is left", got)
	}
	b.AwaitRemoval(engine)
	must(t, other.Remove(t.Context(), b.Container))
}

func (s Subject) restarts(t *testing.T) {
	b := NewBuild(t)
	engine := s.engineFor(b)
	built := b.Run(engine)
	must(t, built.Err)
	_ = s.Exec(built.ID, "pkill", "-KILL", "java")
	stopped := b.AwaitStop(engine)

	must(t, engine.SetExpiry(t.Context(), stopped, time.Now().Add(2*time.Hour)))
	b.RequireServing(engine.Restart(t.Context(), stopped, Password))
	if got, _ := b.Listed(engine); got.Stopped || got.ID != built.ID {
		t.Errorf("it is listed as %+v", got)
	}
}

func (s Subject) expires(t *testing.T) {
	b := NewBuild(t)
	b.Expires = func() time.Time { return time.Now().Add(8 * time.Second) }
	engine := s.engineFor(b)
	built := b.Run(engine)
	must(t, built.Err)
	running, _ := b.Listed(engine)
	extended := built.Expires.Add(20 * time.Second).Truncate(time.Second)
	must(t, engine.SetExpiry(t.Context(), running, extended))

	time.Sleep(time.Until(built.Expires.Add(7 * time.Second)))
	b.RequireServing(built.Address, nil)
	stopped := b.AwaitStop(engine)
	if time.Now().Before(extended) {
		t.Errorf("it stopped before %s", extended)
	}
	t.Logf("it was seen stopped %s after its time", time.Since(extended))
	if _, err := engine.Restart(t.Context(), stopped, Password); err == nil {
		t.Error("it serves again after it has expired")
	}
}

// startAndAwait returns the build's container once the build is in a phase.
func (b *Build) startAndAwait(
	ctx context.Context, engine snapshot.Engine, phase string,
) (snapshot.Container, <-chan Outcome) {
	outcome := b.Start(ctx, engine)
	b.Await("it is "+phase, func() bool { return b.Meter.Read().Phase == phase })
	container, found := b.Listed(engine)
	if !found || container.Stopped {
		b.t.Fatalf("during the build it is listed as %+v", container)
	}
	return container, outcome
}

func (s Subject) stopsWhenAbandoned(t *testing.T, phase string) {
	b := NewBuild(t)
	engine := s.engineFor(b)
	ctx, abandon := context.WithCancel(t.Context())
	_, outcome := b.startAndAwait(ctx, engine, phase)
	abandon()
	if err := (<-outcome).Err; !errors.Is(err, context.Canceled) {
		t.Errorf("the build gave %v", err)
	}
	if _, err := engine.Restart(t.Context(), b.AwaitStop(engine), Password); err == nil {
		t.Error("what was never verified can be started again")
	}
}

func (s Subject) isLost(t *testing.T, phase string) {
	b := NewBuild(t)
	engine := s.engineFor(b)
	container, outcome := b.startAndAwait(t.Context(), engine, phase)
	must(t, s.TakeAway(container.ID))
	if err := (<-outcome).Err; !errors.Is(err, snapshot.ErrContainerLost) {
		t.Errorf("the build gave %v", err)
	}
	b.AwaitRemoval(engine)
}

func (s Subject) namesAWrongSetting(t *testing.T) {
	b := NewBuild(t)
	b.Settings.Env = map[string]string{"NEO4J_server_memory_pagecache_size": "plenty"}
	requireFailure(t, b.Run(s.engineFor(b)).Err, "plenty", "snapshots.env")
}

func (s Subject) namesTooLittleMemory(t *testing.T) {
	b := NewBuild(t)
	b.Settings.Memory = 64 << 20
	requireFailure(t, b.Run(s.engineFor(b)).Err, "ran out of its 64 MiB", "raise snapshots.memory")
}

func (s Subject) namesAMissingImage(t *testing.T) {
	b := NewBuild(t)
	port, _, _ := strings.Cut(testbed.FreePorts(t, 1), "-")
	b.Settings.Image = "127.0.0.1:" + port + "/neo4j:missing"
	requireFailure(t, b.Run(s.engineFor(b)).Err, b.Settings.Image, "snapshots.image")
}

func (s Subject) refusesEnterprise(t *testing.T) {
	b := NewBuild(t)
	b.Settings.Env = map[string]string{"NEO4J_EDITION": "enterprise"}
	requireFailure(t, b.Run(s.engineFor(b)).Err, `"enterprise" edition`)
}

func (s Subject) failsOnAnUnreadableFile(t *testing.T) {
	b := NewBuild(t)
	must(t, os.Symlink("nowhere", filepath.Join(b.Dir, "zz.csv")))
	requireFailure(t, b.Run(s.engineFor(b)).Err, "send the files", "zz.csv")
}
