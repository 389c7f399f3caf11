package docker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/go-connections/nat"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// The ports inside a container.
var (
	httpPort = nat.Port(fmt.Sprintf("%d/tcp", launch.HTTPPort))
	boltPort = nat.Port(fmt.Sprintf("%d/tcp", launch.BoltPort))
)

var imageUser = fmt.Sprintf("%d:%d", launch.UserID, launch.UserID)

func containerName(c snapshot.Container) string {
	return "coldgraph-" + c.Snapshot + "-" + c.Build
}

// create creates a container, and does not start it.
func (e *Engine) create(ctx context.Context, c snapshot.Container, classes classesVolume) (id string, err error) {
	e.volumeMutex.Lock()
	defer e.volumeMutex.Unlock()
	// The call is not cancelled with ctx. It might still create the container, after the caller has tried to remove it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	mounts, err := e.prepareMounts(ctx, c)
	if err != nil {
		return "", err
	}
	host := e.hostConfig(c, append(mounts, classes.readOnlyMount()))
	created, err := e.client.ContainerCreate(ctx, e.containerConfig(c), host, nil, nil, containerName(c))
	return created.ID, e.explain("create the container", err)
}

func (e *Engine) containerConfig(c snapshot.Container) *container.Config {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(e.settings.Env)) {
		variables = append(variables, name+"="+e.settings.Env[name])
	}
	return &container.Config{
		Image:        e.settings.Image,
		Cmd:          launch.Command(),
		Env:          variables,
		Labels:       e.labelsFor(c),
		User:         imageUser,
		ExposedPorts: nat.PortSet{httpPort: {}, boltPort: {}},
		Healthcheck:  expiryHealthCheck(),
		OpenStdin:    true,
		StdinOnce:    true,
	}
}

// expiryHealthCheck makes the engine stop a snapshot that has expired, even if no coldgraph is running. That
// holds whatever becomes of the loop in start.sh, which is there for engines that run no health checks.
func expiryHealthCheck() *container.HealthConfig {
	return &container.HealthConfig{
		Test:     []string{"CMD-SHELL", launch.ExpiryScript},
		Interval: 5 * time.Second,
		Timeout:  30 * time.Second,
	}
}

func (e *Engine) hostConfig(c snapshot.Container, mounts []mount.Mount) *container.HostConfig {
	publishAt := func(port int) []nat.PortBinding {
		return []nat.PortBinding{{HostIP: e.settings.Bind, HostPort: strconv.Itoa(port)}}
	}
	host := e.confinedHostConfig(mounts)
	host.NetworkMode = container.NetworkMode(e.settings.Network)
	if c.Ports.IsPublished() {
		host.PortBindings = nat.PortMap{httpPort: publishAt(c.Ports.HTTP), boltPort: publishAt(c.Ports.Bolt)}
	}
	return host
}

// confinedHostConfig has the limits that hold for every container of the image.
func (e *Engine) confinedHostConfig(mounts []mount.Mount) *container.HostConfig {
	return &container.HostConfig{
		Mounts:      mounts,
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{"no-new-privileges"},
		Resources:   container.Resources{Memory: int64(e.settings.Memory)},
	}
}
