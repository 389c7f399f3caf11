package docker

import (
	"context"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"

	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// start starts a container. Its error is snapshot.ErrPortTaken if a port is in use.
func (e *Engine) start(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := e.client.ContainerStart(ctx, id, container.StartOptions{})
	if err == nil {
		return nil
	}
	switch classifyStartFailure(err) {
	case portTaken:
		return snapshot.ErrPortTaken
	case noSuchAddress:
		return usererror.New("the Docker host has no address "+e.settings.Bind, "correct snapshots.bind")
	case noBash:
		return usererror.New(e.settings.Image+" is not a Neo4j image, since it has no bash", "correct snapshots.image")
	}
	if errdefs.IsNotFound(err) && e.lacksNetwork(ctx) {
		return usererror.New("the Docker engine has no network "+e.settings.Network,
			"create it, or correct snapshots.network")
	}
	return e.explain("start the container", err)
}

// lacksNetwork reports whether snapshots.network names a network that the engine does not have.
func (e *Engine) lacksNetwork(ctx context.Context) bool {
	if e.settings.Network == "" {
		return false
	}
	_, err := e.client.NetworkInspect(ctx, e.settings.Network, network.InspectOptions{})
	return errdefs.IsNotFound(err)
}

// A startFailure is a known reason why the engine could not start a container. The zero value is any other.
type startFailure int

const (
	portTaken startFailure = iota + 1
	noSuchAddress
	noBash
)

// classifyStartFailure is the only place that reads the text of the engine's errors. The API has no code for these
// failures, and the engine may be on another host, whose ports and addresses cannot be tried from here. The words for
// a taken port depend on who holds it and on the platform.
func classifyStartFailure(err error) startFailure {
	text := strings.ToLower(err.Error())
	switch {
	case strings.Contains(text, "address already in use"),
		strings.Contains(text, "port is already allocated"),
		strings.Contains(text, "only one usage of each socket address"):
		return portTaken
	case strings.Contains(text, "assign requested address"):
		return noSuchAddress
	case strings.Contains(text, "executable file not found"):
		return noBash
	}
	return 0
}
