package docker

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

func wantsTLS() bool { return os.Getenv(client.EnvTLSVerify)+os.Getenv("DOCKER_TLS") != "" }

// Unencrypted reports whether the engine is reached over TCP without TLS.
func (e *Engine) Unencrypted() bool {
	return strings.HasPrefix(e.Address(), "tcp://") && !wantsTLS()
}

// CheckReach fails if this process could not reach a snapshot in order to verify it.
func (e *Engine) CheckReach() (err error) {
	if e.settings.Network == "" {
		_, err = e.publishedHost()
	}
	return err
}

// remoteHost returns the name of the engine's host, or "" if that is this one.
func (e *Engine) remoteHost() string {
	address, err := url.Parse(e.Address())
	if err != nil || address.Scheme != "tcp" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback() {
		return ""
	}
	return address.Hostname()
}

// publishedHost returns where this process finds the ports that the engine publishes.
func (e *Engine) publishedHost() (string, error) {
	bind, remote := net.ParseIP(e.settings.Bind), e.remoteHost()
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
