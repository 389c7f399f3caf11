package enginetest

import (
	"context"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/internal/snapshottest"
)

// Password is that of every Build.
const Password = "a password $(HOME)"

// A Build is one build of twelve orders, which a test may change before it calls Run.
type Build struct {
	snapshot.BuildSpec
	Settings config.Snapshots
	Prefix   string // of the archive
	t        *testing.T
}

// NewBuild exports the orders from an archive of the test's own, and marks the test as parallel.
func NewBuild(t *testing.T) *Build {
	f := snapshottest.New(t)
	dir := t.TempDir()
	query := rangeread.Query{All: true, Zone: time.UTC}
	manifest, err := csvexport.Export(t.Context(), f.Archive, query, dir, csvexport.Options{Workers: 1})
	f.Check(err)

	b := &Build{Settings: f.Settings, Prefix: f.Elasticsearch.Prefix, t: t}
	b.Settings.Image = testbed.Image(t)
	b.Settings.Ports = nil
	b.BuildSpec = snapshot.BuildSpec{
		Container: snapshot.Container{Snapshot: "q1", Build: snapshot.NewToken(), ArchiveID: snapshot.NewToken()},
		Password:  Password,
		Dir:       dir,
		Exported:  func(context.Context) (*csvexport.Manifest, error) { return manifest, nil },
		Expires:   func() time.Time { return time.Now().Add(time.Hour) },
		Meter:     &progress.Meter{},
	}
	return b
}

// An Outcome is what Engine.Build has returned.
type Outcome struct {
	snapshot.BuildResult
	Err error
}

// Start builds in the background. The container is removed when the test ends.
func (b *Build) Start(ctx context.Context, engine snapshot.Engine) <-chan Outcome {
	outcome := make(chan Outcome, 1)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		result, err := engine.Build(ctx, b.BuildSpec)
		outcome <- Outcome{BuildResult: result, Err: err}
	}()
	b.t.Cleanup(func() {
		<-ended
		if err := engine.Remove(context.Background(), b.Container); err != nil {
			b.t.Error(err)
		}
	})
	return outcome
}

// Run builds, and returns when that has ended.
func (b *Build) Run(engine snapshot.Engine) Outcome { return <-b.Start(b.t.Context(), engine) }

// Listed returns the build's container as the engine lists it.
func (b *Build) Listed(engine snapshot.Engine) (container snapshot.Container, found bool) {
	b.t.Helper()
	containers, err := engine.Containers(b.t.Context())
	if err != nil || len(containers) > 1 {
		b.t.Fatalf("the engine lists %v, %v", containers, err)
	}
	if len(containers) == 0 {
		return snapshot.Container{}, false
	}
	return containers[0], true
}

// Await waits for a condition. The limit only keeps a broken test from hanging.
func (b *Build) Await(what string, holds func() bool) {
	b.t.Helper()
	deadline := time.Now().Add(4 * time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			b.t.Fatalf("waited in vain until %s; the build is at %+v", what, b.Meter.Read())
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// AwaitStop returns the build's container once the engine lists it as stopped.
func (b *Build) AwaitStop(engine snapshot.Engine) (container snapshot.Container) {
	b.t.Helper()
	b.Await("the container has stopped", func() bool {
		container, _ = b.Listed(engine)
		return container.Stopped
	})
	return container
}

// AwaitRemoval returns once the engine lists the build's container no more.
func (b *Build) AwaitRemoval(engine snapshot.Engine) {
	b.t.Helper()
	b.Await("the container is gone", func() bool {
		_, found := b.Listed(engine)
		return !found
	})
}

// RequireServing requires the orders at an address, read-only, and returns the connection.
func (b *Build) RequireServing(address snapshot.Address, err error) *testbed.Graph {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
	graph := testbed.Connect(b.t, "bolt://"+address.Bolt, Password)
	if orders := graph.Int("MATCH (o:Order) RETURN count(o)"); orders != 12 {
		b.t.Errorf("it serves %d orders", orders)
	}
	if _, err := graph.Try("CREATE ()"); err == nil {
		b.t.Error("it takes a write")
	}
	return graph
}
