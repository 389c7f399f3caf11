package docker

import (
	"cmp"
	"fmt"
	"net"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// CheckReach fails if the settings would keep this process from reaching a snapshot in order to verify it.
func (e *Engine) CheckReach() error {
	if e.settings.Network != "" {
		return nil // The container is reached on that network, and not through its published ports.
	}
	if remote := e.remoteHost(); remote != "" && len(e.settings.Ports) == 0 {
		cause := "the Docker engine is on " + remote + ", where a snapshot without ports cannot be reached from here"
		return usererror.New(cause, "run coldgraph on that host, or set snapshots.ports")
	}
	_, err := e.publishedHost()
	return err
}

// remoteHost returns the name of the engine's host, or "" if that is this one.
func (e *Engine) remoteHost() string {
	address := e.endpoint.address
	if address.Scheme == "unix" {
		return ""
	}
	host := address.Hostname()
	if config.IsLoopback(host) {
		return ""
	}
	return host
}

// publishedHost returns where this process finds the ports that the engine publishes.
func (e *Engine) publishedHost() (string, error) {
	bind := net.ParseIP(e.settings.Bind)
	remote := e.remoteHost()
	switch {
	case bind.IsUnspecified() && bind.To4() == nil:
		return cmp.Or(remote, "::1"), nil
	case bind.IsUnspecified():
		return cmp.Or(remote, "127.0.0.1"), nil
	case bind.IsLoopback() && remote != "":
		cause := fmt.Sprintf("the Docker engine is on %s, where ports on %s cannot be reached from here", remote, bind)
		return "", usererror.New(cause, "set snapshots.bind and snapshots.host to an address of that host")
	}
	return e.settings.Bind, nil
}
