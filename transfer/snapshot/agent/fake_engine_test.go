package agent_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A fakeEngine keeps containers in memory. The end-to-end tests drive a real one.
type fakeEngine struct {
	name string

	mutex      sync.Mutex
	containers map[string]snapshot.Container // by build
	expiries   map[string]time.Time          // by snapshot
	builds     int                           // that got their ports

	// A test sets these, inside locked if an agent is running.
	foreignPorts  config.Ports // in use by other programs
	stalled       bool         // builds stay in the phase "importing"
	buildErr      error
	restartErr    error
	identifyErr   error
	duringRestart func()
}

func newFakeEngine(name string) *fakeEngine {
	return &fakeEngine{name: name, containers: map[string]snapshot.Container{}, expiries: map[string]time.Time{}}
}

func (e *fakeEngine) locked(access func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	access()
}

func (e *fakeEngine) all() (containers []snapshot.Container) {
	e.locked(func() { containers = slices.Collect(maps.Values(e.containers)) })
	return containers
}

func (e *fakeEngine) buildCount() (count int) {
	e.locked(func() { count = e.builds })
	return count
}

func (e *fakeEngine) expiry(name string) (expires time.Time) {
	e.locked(func() { expires = e.expiries[name] })
	return expires
}

// put adds or replaces a container.
func (e *fakeEngine) put(container snapshot.Container) {
	e.locked(func() { e.containers[container.Build] = container })
}

// stop stops the containers of a snapshot, as if they had crashed.
func (e *fakeEngine) stop(name string) {
	for _, container := range e.all() {
		if container.Snapshot == name {
			container.Stopped = true
			e.put(container)
		}
	}
}

func (e *fakeEngine) Address() string             { return e.name }
func (e *fakeEngine) Prune(context.Context) error { return nil }

func (e *fakeEngine) Identify(context.Context) (_ string, err error) {
	e.locked(func() { err = e.identifyErr })
	return e.name, err
}

func (e *fakeEngine) Containers(context.Context) ([]snapshot.Container, error) { return e.all(), nil }

func (e *fakeEngine) Build(ctx context.Context, spec snapshot.BuildSpec) (snapshot.BuildResult, error) {
	spec.ID = "id-" + spec.Build
	if err := e.createAndStart(spec.Container); err != nil {
		return snapshot.BuildResult{}, err
	}
	if _, err := spec.Exported(ctx); err != nil {
		return snapshot.BuildResult{}, err
	}
	spec.Meter.Begin("importing", 0, 0)
	if err := e.runImport(ctx); err != nil {
		return snapshot.BuildResult{}, err
	}
	result := snapshot.BuildResult{ID: spec.ID, Expires: spec.Expires()}
	return result, e.SetExpiry(ctx, spec.Container, result.Expires)
}

// createAndStart leaves the container behind even if its ports are taken, as Docker does.
func (e *fakeEngine) createAndStart(container snapshot.Container) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	taken := slices.Contains(e.foreignPorts, container.Ports)
	for _, other := range e.containers {
		taken = taken || other.Ports == container.Ports
	}
	e.containers[container.Build] = container
	if taken && container.Ports.IsPublished() {
		return snapshot.ErrPortTaken
	}
	e.builds++
	return nil
}

// runImport lasts for as long as the engine is stalled.
func (e *fakeEngine) runImport(ctx context.Context) error {
	for {
		e.mutex.Lock()
		stalled := e.stalled
		err := errors.Join(ctx.Err(), e.buildErr)
		e.mutex.Unlock()
		time.Sleep(10 * time.Millisecond)
		if err != nil || !stalled {
			return err
		}
	}
}

func (e *fakeEngine) Restart(
	_ context.Context, container snapshot.Container, _ config.Secret,
) (snapshot.Address, error) {
	e.mutex.Lock()
	duringRestart := e.duringRestart
	err := e.restartErr
	e.mutex.Unlock()
	if duringRestart != nil {
		duringRestart()
	}
	if err != nil {
		return snapshot.Address{}, err
	}
	container.Stopped = false
	e.put(container)
	return snapshot.Address{}, nil
}

func (e *fakeEngine) SetExpiry(_ context.Context, container snapshot.Container, expires time.Time) error {
	e.locked(func() { e.expiries[container.Snapshot] = expires })
	return nil
}

func (e *fakeEngine) Remove(_ context.Context, container snapshot.Container) error {
	e.locked(func() { delete(e.containers, container.Build) })
	return nil
}
