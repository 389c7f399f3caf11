package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/containerd/errdefs"
	cliconfig "github.com/docker/cli/cli/config"
	clicontext "github.com/docker/cli/cli/context"
	cliendpoint "github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/docker/client"
)

// defaultContext is the name of the context that is not stored, and stands for DOCKER_HOST or the local socket.
const defaultContext = "default"

// An endpoint says where the engine is, and with which certificates it is reached.
type endpoint struct {
	host         string // as it was written
	address      url.URL
	certificates *clicontext.TLSData // nil without TLS
	context      string              // the Docker context that it comes from, if any
}

// findEndpoint chooses the engine as the docker command does. dockerHost, if set, takes the place of its --host flag.
// The endpoint names its context even if there is an error.
func findEndpoint(dockerHost string) (endpoint, error) {
	if host := cmp.Or(dockerHost, os.Getenv(client.EnvOverrideHost)); host != "" {
		return endpointAt(host)
	}
	if name := currentContext(); name != defaultContext {
		found, err := endpointOfContext(name)
		found.context = name
		return found, err
	}
	return endpointAt(client.DefaultDockerHost)
}

func currentContext() string {
	if name := os.Getenv("DOCKER_CONTEXT"); name != "" {
		return name
	}
	file, err := cliconfig.Load(cliconfig.Dir())
	if err != nil {
		// The docker command goes on too. After `sudo docker login`, the file often belongs to root.
		slog.Warn("cannot read the settings of the docker command", "reason", err)
	}
	return cmp.Or(file.CurrentContext, defaultContext)
}

// endpointAt returns the endpoint at an address, with the certificates that the environment asks for.
func endpointAt(host string) (endpoint, error) {
	found, err := parseEndpoint(host)
	if err != nil {
		return endpoint{}, err
	}
	wantsTLS := os.Getenv(client.EnvTLSVerify) != "" || os.Getenv("DOCKER_TLS") != ""
	if found.address.Scheme != "tcp" || !wantsTLS {
		return found, nil
	}
	dir := cmp.Or(os.Getenv(client.EnvOverrideCertPath), cliconfig.Dir())
	found.certificates, err = clicontext.TLSDataFromFiles(
		filepath.Join(dir, "ca.pem"),
		filepath.Join(dir, "cert.pem"),
		filepath.Join(dir, "key.pem"),
	)
	return found, err
}

func endpointOfContext(name string) (endpoint, error) {
	endpointType := store.EndpointTypeGetter(cliendpoint.DockerEndpoint, func() any {
		return new(cliendpoint.EndpointMeta)
	})
	contexts := store.New(cliconfig.ContextStoreDir(), store.NewConfig(nil, endpointType))
	metadata, err := contexts.GetMetadata(name)
	if errdefs.IsNotFound(err) {
		return endpoint{}, fmt.Errorf("%s has no such context", cliconfig.Dir())
	}
	if err != nil {
		return endpoint{}, err
	}
	stored, err := cliendpoint.EndpointFromContext(metadata)
	if err != nil {
		return endpoint{}, err
	}
	found, err := parseEndpoint(stored.Host)
	if err != nil {
		return endpoint{}, err
	}
	found.certificates, err = clicontext.LoadTLSData(contexts, name, cliendpoint.DockerEndpoint)
	if found.certificates == nil && stored.SkipTLSVerify {
		// Such a context asks for TLS. The engine's certificate is checked all the same, by the system's authorities.
		found.certificates = new(clicontext.TLSData)
	}
	return found, err
}

// parseEndpoint never repeats the address in an error, because it may hold a password.
func parseEndpoint(host string) (endpoint, error) {
	address, err := url.Parse(host)
	if err != nil || !slices.Contains([]string{"unix", "tcp", "ssh"}, address.Scheme) {
		return endpoint{}, errors.New("the engine's address is not a unix://, tcp:// or ssh:// URL")
	}
	return endpoint{host: host, address: *address}, nil
}

// newClient does not dial yet. For ssh:// the client runs the ssh command, as the docker command does.
func (p endpoint) newClient() (*client.Client, error) {
	target := cliendpoint.Endpoint{TLSData: p.certificates}
	target.Host = p.host
	options, err := target.ClientOpts()
	if err != nil {
		return nil, err
	}
	return client.NewClientWithOpts(options...)
}

// refusingClient returns a client whose every call fails to connect, and dials nothing.
func refusingClient(reason error) (*client.Client, error) {
	refuse := func(context.Context, string, string) (net.Conn, error) { return nil, reason }
	return client.NewClientWithOpts(client.WithDialContext(refuse))
}
