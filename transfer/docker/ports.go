package docker

import (
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"

	"github.com/coldgraph/coldgraph/config"
)

// A PortUse says who occupies a pair of snapshots.ports. With neither field set, the pair is free.
type PortUse struct {
	config.PortPair
	Snapshot string // one of this archive's
	Other    string // such as "the container web" or "another program"
}

// Ports says who occupies each pair, and starts nothing. Of the programs outside Docker it sees only those on this
// host, and none when snapshots.network says that this process is in a container.
func (e *Engine) Ports(ctx context.Context) ([]PortUse, error) {
	occupants, err := e.containersByPort(ctx)
	if err != nil {
		return nil, err
	}
	onEngineHost := e.remoteHost() == "" && e.settings.Network == ""
	uses := make([]PortUse, len(e.settings.Ports))
	for i, pair := range e.settings.Ports {
		use := PortUse{PortPair: pair}
		for _, port := range []int{pair.HTTP, pair.Bolt} {
			occupant, occupied := occupants[port]
			switch {
			case occupied && occupant.Labels[prefixLabel] == e.prefix:
				use.Snapshot = occupant.Labels[snapshotLabel]
			case occupied:
				use.Other = "the container " + strings.TrimPrefix(occupant.Names[0], "/")
			case onEngineHost && !canListen(e.settings.Bind, port):
				use.Other = "another program"
			}
		}
		uses[i] = use
	}
	return uses, nil
}

// containersByPort returns the running containers by the TCP ports that they publish on snapshots.bind.
func (e *Engine) containersByPort(ctx context.Context) (map[int]container.Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	running, err := e.client.ContainerList(ctx, container.ListOptions{})
	if err != nil {
		return nil, e.explain("list the containers", err)
	}
	bind := net.ParseIP(e.settings.Bind)
	byPort := map[int]container.Summary{}
	for _, summary := range running {
		for _, port := range summary.Ports {
			ip := net.ParseIP(port.IP)
			addressesOverlap := ip.Equal(bind) || ip.IsUnspecified() || bind.IsUnspecified()
			if port.Type == "tcp" && addressesOverlap {
				byPort[int(port.PublicPort)] = summary
			}
		}
	}
	return byPort, nil
}

func canListen(host string, port int) bool {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return false
	}
	return listener.Close() == nil
}
