package docker

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// Build starts the container before it waits for the export, so that the ports are taken, and a wrong setting shows,
// before a long export.
func (e *Engine) Build(ctx context.Context, spec snapshot.BuildSpec) (snapshot.BuildResult, error) {
	if err := e.CheckReach(); err != nil {
		return snapshot.BuildResult{}, err
	}
	imageID, err := e.ensureImage(ctx, spec.Meter)
	if err != nil {
		return snapshot.BuildResult{}, err
	}
	classes, err := e.ensureClassesVolume(ctx, imageID)
	if err != nil {
		return snapshot.BuildResult{}, err
	}
	id, err := e.create(ctx, spec.Container, classes)
	if err != nil {
		return snapshot.BuildResult{}, err
	}
	spec.ID = id
	attached, err := e.startAttached(ctx, spec.Container)
	if err != nil {
		return snapshot.BuildResult{}, err
	}
	result, err := launch.Build(ctx, e.settings, spec, attached)
	if err == nil {
		e.fillClassesVolume(ctx, classes, id)
	}
	return result, err
}

// Restart starts a container again, and waits for its server.
func (e *Engine) Restart(ctx context.Context, c snapshot.Container, password config.Secret) (snapshot.Address, error) {
	attached, err := e.startAttached(ctx, c)
	if err != nil {
		return snapshot.Address{}, err
	}
	return launch.AwaitRestart(ctx, e.settings, attached, password)
}

// SetExpiry also works on a container that has stopped.
func (e *Engine) SetExpiry(ctx context.Context, c snapshot.Container, expires time.Time) error {
	return launch.SetExpiry(ctx, dataVolume{engine: e, container: c}, expires)
}
