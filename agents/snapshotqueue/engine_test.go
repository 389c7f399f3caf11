package snapshotqueue

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A fakeEngine keeps containers in memory, and cannot build a snapshot named "doomed".
type fakeEngine struct {
	snapshot.Engine
	buildGate sync.RWMutex // builds do not end while it is locked

	mutex      sync.Mutex
	containers map[string]snapshot.Container // by build
	builds     int
}

func (*fakeEngine) Address() string                                                { return "fake" }
func (*fakeEngine) Identify(context.Context) (string, error)                       { return "fake", nil }
func (*fakeEngine) Prune(context.Context) error                                    { return nil }
func (*fakeEngine) SetExpiry(context.Context, snapshot.Container, time.Time) error { return nil }

func (e *fakeEngine) Containers(context.Context) ([]snapshot.Container, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Collect(maps.Values(e.containers)), nil
}

func (e *fakeEngine) Build(ctx context.Context, spec snapshot.BuildSpec) (snapshot.BuildResult, error) {
	if _, err := spec.Exported(ctx); err != nil || spec.Snapshot == "doomed" {
		return snapshot.BuildResult{}, errors.Join(err, errors.New("the disk is full"))
	}
	e.buildGate.RLock()
	defer e.buildGate.RUnlock()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	spec.ID = "id-" + spec.Build
	e.containers[spec.Build] = spec.Container
	e.builds++
	return snapshot.BuildResult{ID: spec.ID, Expires: spec.Expires()}, nil
}

func (e *fakeEngine) Remove(_ context.Context, container snapshot.Container) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.containers, container.Build)
	return nil
}
