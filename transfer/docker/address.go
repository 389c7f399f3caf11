package docker

import (
	"context"
	"maps"
	"slices"

	"github.com/docker/docker/api/types/network"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// usesPublishedPorts reports whether this process reaches a container through its ports, and not on its network.
func (e *Engine) usesPublishedPorts(ports config.PortPair) bool {
	return e.settings.Network == "" && ports.IsPublished()
}

// addressOf returns where this process reaches a container that runs.
func (e *Engine) addressOf(ctx context.Context, c snapshot.Container) (snapshot.Address, error) {
	if e.usesPublishedPorts(c.Ports) {
		host, err := e.publishedHost()
		return launch.AddressAt(host, c.Ports), err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	details, err := e.client.ContainerInspect(ctx, c.ID)
	if err != nil {
		return snapshot.Address{}, e.explain("inspect the container", err)
	}
	address := addressOnNetwork(details.NetworkSettings.Networks)
	if address == (snapshot.Address{}) {
		return address, usererror.New("the container has no address on its network",
			"set snapshots.network to a bridge or overlay network")
	}
	return address, nil
}

// addressOnNetwork returns the zero Address for a container that has none.
func addressOnNetwork(networks map[string]*network.EndpointSettings) snapshot.Address {
	for _, name := range slices.Sorted(maps.Keys(networks)) {
		if ip := networks[name].IPAddress; ip != "" {
			return launch.DirectAddress(ip)
		}
	}
	return snapshot.Address{}
}
