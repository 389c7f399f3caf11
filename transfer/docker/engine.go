// Package docker is the snapshot.Engine that runs snapshots as containers of the official Neo4j image. No other package
// uses the Docker SDK. It also works on Podman, through Podman's Docker API. Package launch has the steps of a build.
package docker

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	// quickCallTimeout is for calls that a working engine answers at once, and callTimeout for the others.
	quickCallTimeout = 10 * time.Second
	callTimeout      = 2 * time.Minute
)

// An Engine is a client of one Docker or Podman engine, for the snapshots of one archive. It is safe for concurrent
// use.
type Engine struct {
	settings    config.Snapshots
	prefix      string // the archive's
	endpoint    endpoint
	contextErr  error // why the Docker context cannot be used, if it cannot
	client      *client.Client
	description atomic.Pointer[description] // nil until describe has succeeded

	// volumeMutex keeps Prune from a volume that was made for a container which does not exist yet.
	volumeMutex sync.Mutex
}

var _ snapshot.Engine = (*Engine)(nil)

// Open prepares a client, and does not dial yet. A Docker context that cannot be used fails each later call instead of
// this one, so that it does not stop a service that only archives.
func Open(settings config.Snapshots, prefix string) (*Engine, error) {
	e := &Engine{settings: settings, prefix: prefix}
	var err error
	e.endpoint, err = findEndpoint(settings.DockerHost)
	if err == nil {
		e.client, err = e.endpoint.newClient()
	}
	if err != nil && e.endpoint.context != "" {
		e.contextErr = err
		e.client, err = refusingClient(err)
	}
	if err != nil {
		return nil, usererror.Invalid("snapshots.docker_host", err.Error(),
			"write it as unix:///var/run/docker.sock, tcp://host:2376 or ssh://user@host, "+
				"and for TLS keep ca.pem, cert.pem and key.pem in $DOCKER_CERT_PATH")
	}
	return e, nil
}

// Close drops the idle connections.
func (e *Engine) Close() { _ = e.client.Close() }

// Address says where the engine is, and which Docker context chose it.
func (e *Engine) Address() string {
	switch {
	case e.contextErr != nil:
		return "the context " + e.endpoint.context
	case e.endpoint.context != "":
		return e.endpoint.host + " (context " + e.endpoint.context + ")"
	}
	return e.endpoint.host
}

// Unencrypted reports whether the engine is reached over TCP without TLS.
func (e *Engine) Unencrypted() bool {
	return e.contextErr == nil && e.endpoint.address.Scheme == "tcp" && e.endpoint.certificates == nil
}
