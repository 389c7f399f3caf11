package docker

import (
	"context"
	"net"
	"strconv"

	"github.com/docker/docker/api/types/container"

	"github.com/coldgraph/coldgraph/config"
)

// A PortUse says who holds a pair of snapshots.ports. With neither field set, the pair is free.
type PortUse struct {
	config.PortPair
	Snapshot string // one of this archive's
	Other    string // such as "the container web" or "another program"
}

// Ports says which pairs are free, and starts nothing. Of the programs outside Docker it sees only those on this host,
// and none when snapshots.network says that this process is in a container.
func (e *Engine) Ports(ctx context.Context) ([]PortUse, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	running, err := e.client.ContainerList(ctx, container.ListOptions{})
	if err != nil {
		return nil, e.explain("list the containers", err)
	}
	holders := map[int]container.Summary{}
	bind := net.ParseIP(e.settings.Bind)
	for _, c := range running {
		for _, port := range c.Ports {
			if ip := net.ParseIP(port.IP); port.Type == "tcp" && (ip.Equal(bind) || ip.IsUnspecified() || bind.IsUnspecified()) {
				holders[int(port.PublicPort)] = c
			}
		}
	}
	uses := make([]PortUse, len(e.settings.Ports))
	for i, pair := range e.settings.Ports {
		uses[i].PortPair = pair
		for _, port := range []int{pair.HTTP, pair.Bolt} {
			switch holder, held := holders[port]; {
			case held && holder.Labels[archiveLabel] == e.prefix:
				uses[i].Snapshot = holder.Labels[snapshotLabel]
			case held:
				uses[i].Other = "the container " + holder.Names[0][1:]
			case e.remoteHost() == "" && e.settings.Network == "" && !canListen(e.settings.Bind, port):
				uses[i].Other = "another program"
			}
		}
	}
	return uses, nil
}

func canListen(host string, port int) bool {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	return err == nil && listener.Close() == nil
}
