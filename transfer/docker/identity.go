package docker

import "context"

// A description holds what never changes about an engine.
type description struct {
	identity string
	podman   bool
}

// Version returns the engine's product and version, such as "Podman 4.3.1", or an error that says how to reach it.
func (e *Engine) Version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	version, err := e.client.ServerVersion(ctx)
	if err != nil {
		return "", e.unreachable(err)
	}
	if isPodman(version) {
		return "Podman " + version.Version, nil
	}
	return "Docker " + version.Version, nil
}

// Identify returns the engine's host name, data folder and id. The id alone would not do, since cloned hosts share it.
func (e *Engine) Identify(ctx context.Context) (string, error) {
	described, err := e.describe(ctx)
	return described.identity, err
}

// describe asks the engine only until it has once succeeded.
func (e *Engine) describe(ctx context.Context) (description, error) {
	if known := e.description.Load(); known != nil {
		return *known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	info, err := e.client.Info(ctx)
	if err != nil {
		return description{}, e.unreachable(err)
	}
	version, err := e.client.ServerVersion(ctx)
	if err != nil {
		return description{}, e.unreachable(err)
	}
	described := description{podman: isPodman(version)}
	id := info.ID
	if described.podman {
		id, err = e.podmanID(ctx)
		if err != nil {
			return description{}, err
		}
	}
	described.identity = info.Name + " " + info.DockerRootDir + " " + id
	e.description.Store(&described)
	return described, nil
}
