// Package docker runs snapshots as containers of the official Neo4j image. It alone uses the Docker SDK.
package docker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	connectLimit = 10 * time.Second
	callLimit    = 2 * time.Minute
)

// An Engine is a Docker engine, as far as one archive's snapshots go. It is safe for concurrent use.
type Engine struct {
	settings config.Snapshots
	prefix   string
	client   *client.Client
	identity atomic.Pointer[string]
}

// Open prepares a client, and does not dial yet.
func Open(settings config.Snapshots, prefix string) (*Engine, error) {
	host := cmp.Or(settings.DockerHost, os.Getenv(client.EnvOverrideHost), client.DefaultDockerHost)
	if scheme, _, _ := strings.Cut(host, "://"); scheme != "unix" && scheme != "tcp" {
		return nil, usererror.Invalid("snapshots.docker_host", "coldgraph cannot reach Docker at "+scheme+"://",
			"use a unix:// or a tcp:// address")
	}
	options := []client.Opt{client.WithHost(host), client.WithAPIVersionNegotiation()}
	if strings.HasPrefix(host, "tcp://") && wantsTLS() {
		home, _ := os.UserHomeDir()
		dir := cmp.Or(os.Getenv(client.EnvOverrideCertPath), os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
		options = append(options, client.WithTLSClientConfig(filepath.Join(dir, "ca.pem"), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")))
	}
	c, err := client.NewClientWithOpts(options...)
	if err != nil {
		return nil, usererror.Invalid("snapshots.docker_host", err.Error(),
			"write it as unix:///var/run/docker.sock or tcp://host:2376, and for TLS keep ca.pem, cert.pem and key.pem in $DOCKER_CERT_PATH")
	}
	return &Engine{settings: settings, prefix: prefix, client: c}, nil
}

// Close drops the idle connections.
func (e *Engine) Close() { _ = e.client.Close() }

// Address says where the engine is.
func (e *Engine) Address() string { return e.client.DaemonHost() }

// Version returns the engine's version, or says how to reach it.
func (e *Engine) Version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	version, err := e.client.ServerVersion(ctx)
	if err != nil {
		return "", e.unreachable(err)
	}
	return version.Version, nil
}

// Identify adds to the engine's id, which cloned hosts share.
func (e *Engine) Identify(ctx context.Context) (string, error) {
	if known := e.identity.Load(); known != nil {
		return *known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	info, err := e.client.Info(ctx)
	if err != nil {
		return "", e.unreachable(err)
	}
	identity := info.Name + " " + info.DockerRootDir + " " + info.ID
	e.identity.Store(&identity)
	return identity, nil
}

func (e *Engine) unreachable(cause error) error {
	hint := "start it, or correct snapshots.docker_host"
	switch {
	case errors.Is(cause, os.ErrPermission):
		hint = "let this user use the socket, as a member of its group"
	case errors.As(cause, new(*tls.CertificateVerificationError)):
		hint = "put the authority that signed its certificate in $DOCKER_CERT_PATH/ca.pem, " +
			"and use a name that the certificate holds"
	case isTLSMismatch(cause):
		hint = "for an engine with TLS, and no other, set DOCKER_TLS_VERIFY=1 " +
			"and keep ca.pem and a cert.pem and key.pem that it accepts in $DOCKER_CERT_PATH"
	}
	return &usererror.Error{
		Cause: fmt.Sprintf("cannot reach Docker at %s (%v)", e.Address(), cause),
		Hint:  hint,
		Err:   cause,
	}
}

// isTLSMismatch reports whether only one side speaks TLS, or the engine refuses the client's certificate.
func isTLSMismatch(err error) bool {
	// crypto/tls reports an alert from the other side as this operation.
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		return true
	}
	// An engine with TLS answers plain HTTP with the status 400.
	if errdefs.IsInvalidArgument(err) {
		return true
	}
	return errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(tls.RecordHeaderError))
}

// explain names the operation that failed, unless the engine itself is away.
func (e *Engine) explain(operation string, err error) error {
	switch {
	case err == nil:
		return nil
	case client.IsErrConnectionFailed(err):
		return e.unreachable(err)
	}
	return usererror.Wrap(operation, err)
}
