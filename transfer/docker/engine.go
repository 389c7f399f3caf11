// Package docker is the snapshot.Engine that runs snapshots as containers of the official Neo4j image. No other package
// uses the Docker SDK.
//
// Starting JVMs is most of the wait for a small snapshot, so one container does the whole build and then serves. Its
// command is start.sh, which takes turns with Engine.Build over the container's standard streams:
//
//  1. The script reports the image's version. Build uploads the export and the settings, and tells it to proceed.
//  2. The script runs the importer.
//  3. If there are indexes or a patch, the script starts a writable server. Build writes them, and tells it to proceed.
//  4. The script becomes the read-only server. Build verifies that, and uploads the expiry.
//
// From then on the container's health check stops it when it expires.
//
// Beyond the image's documented interface, this relies on bash and awk, on the name of the kernel's jar, on
// `neo4j console --dry-run`, and on the format of auth.ini. If one of them changes, the build fails.
package docker

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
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

// An Engine is a client of one Docker engine, for the snapshots of one archive. It is safe for concurrent use.
type Engine struct {
	settings config.Snapshots
	prefix   string // the archive's
	client   *client.Client
	identity atomic.Pointer[string] // nil until Identify has succeeded
}

var _ snapshot.Engine = (*Engine)(nil)

// Open prepares a client, and does not dial yet.
func Open(settings config.Snapshots, prefix string) (*Engine, error) {
	host := cmp.Or(settings.DockerHost, os.Getenv(client.EnvOverrideHost), client.DefaultDockerHost)
	scheme, _, _ := strings.Cut(host, "://")
	if scheme != "unix" && scheme != "tcp" {
		return nil, usererror.Invalid("snapshots.docker_host", "coldgraph cannot reach Docker at "+scheme+"://",
			"use a unix:// or a tcp:// address")
	}
	options := []client.Opt{client.WithHost(host), client.WithAPIVersionNegotiation()}
	if strings.HasPrefix(host, "tcp://") && wantsTLS() {
		options = append(options, withCertificates())
	}
	dockerClient, err := client.NewClientWithOpts(options...)
	if err != nil {
		return nil, usererror.Invalid("snapshots.docker_host", err.Error(),
			"write it as unix:///var/run/docker.sock or tcp://host:2376, "+
				"and for TLS keep ca.pem, cert.pem and key.pem in $DOCKER_CERT_PATH")
	}
	return &Engine{settings: settings, prefix: prefix, client: dockerClient}, nil
}

func wantsTLS() bool { return os.Getenv(client.EnvTLSVerify) != "" || os.Getenv("DOCKER_TLS") != "" }

// withCertificates looks for the certificates where the docker command does.
func withCertificates() client.Opt {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv(client.EnvOverrideCertPath), os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	return client.WithTLSClientConfig(
		filepath.Join(dir, "ca.pem"),
		filepath.Join(dir, "cert.pem"),
		filepath.Join(dir, "key.pem"),
	)
}

// Close drops the idle connections.
func (e *Engine) Close() { _ = e.client.Close() }

// Address says where the engine is.
func (e *Engine) Address() string { return e.client.DaemonHost() }

// Unencrypted reports whether the engine is reached over TCP without TLS.
func (e *Engine) Unencrypted() bool {
	return strings.HasPrefix(e.Address(), "tcp://") && !wantsTLS()
}

// Version returns the engine's version, or an error that says how to reach the engine.
func (e *Engine) Version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	version, err := e.client.ServerVersion(ctx)
	if err != nil {
		return "", e.unreachable(err)
	}
	return version.Version, nil
}

// Identify returns the engine's host name, data folder and id. The id alone would not do, since cloned hosts share it.
func (e *Engine) Identify(ctx context.Context) (string, error) {
	if known := e.identity.Load(); known != nil {
		return *known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	info, err := e.client.Info(ctx)
	if err != nil {
		return "", e.unreachable(err)
	}
	identity := info.Name + " " + info.DockerRootDir + " " + info.ID
	e.identity.Store(&identity)
	return identity, nil
}
