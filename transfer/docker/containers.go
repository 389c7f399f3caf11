package docker

import (
	"context"
	_ "embed" // for the container's command
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/go-connections/nat"

	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// The labels of every container and volume.
const (
	archiveLabel  = "coldgraph.archive"
	snapshotLabel = "coldgraph.snapshot"
	buildLabel    = "coldgraph.build"
	ownerLabel    = "coldgraph.owner"
	portsLabel    = "coldgraph.ports"
)

const (
	httpPort nat.Port = "7474/tcp"
	boltPort nat.Port = "7687/tcp"
	neo4jID           = 7474 // the image's user and group
)

//go:embed start.sh
var startScript string

// expiryCheck is the health check, which stops the container on time with no coldgraph running. It runs every five
// seconds, and stays for the last ones. The file is missing during the build, and while it is replaced.
const expiryCheck = `left() { expires=$(cat ` + stateDir + `/expires) && [ -n "$expires" ] && echo $((expires - $(date +%s))); }
while seconds=$(left 2>/dev/null) && [ "$seconds" -le 6 ]; do
  [ "$seconds" -gt 0 ] || { kill 1; exit 1; }
  sleep 0.5
done`

func containerName(c snapshot.Container) string {
	return "coldgraph-" + c.Snapshot + "-" + c.Build
}

func (e *Engine) create(ctx context.Context, c snapshot.Container) (id string, err error) {
	// A call that is cut short may still create the container, after the caller has looked for it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callLimit)
	defer cancel()
	labels := map[string]string{
		archiveLabel: e.prefix, snapshotLabel: c.Snapshot, buildLabel: c.Build, ownerLabel: c.ArchiveID,
		portsLabel: fmt.Sprintf("%d,%d", c.Ports.HTTP, c.Ports.Bolt),
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(e.settings.Env)) {
		variables = append(variables, name+"="+e.settings.Env[name])
	}
	published := func(port int) []nat.PortBinding {
		return []nat.PortBinding{{HostIP: e.settings.Bind, HostPort: strconv.Itoa(port)}}
	}
	// The image declares these two volumes. Mounting them ourselves only adds the labels.
	labelled := func(target string) mount.Mount {
		return mount.Mount{Type: mount.TypeVolume, Target: target, VolumeOptions: &mount.VolumeOptions{Labels: labels}}
	}
	created, err := e.client.ContainerCreate(ctx, &container.Config{
		Image: e.settings.Image, Cmd: []string{"bash", "-c", startScript}, Env: variables, Labels: labels,
		User: fmt.Sprintf("%d:%d", neo4jID, neo4jID), OpenStdin: true, StdinOnce: true,
		ExposedPorts: nat.PortSet{httpPort: {}, boltPort: {}},
		Healthcheck:  &container.HealthConfig{Test: []string{"CMD-SHELL", expiryCheck}, Interval: 5 * time.Second, Timeout: 30 * time.Second},
	}, &container.HostConfig{
		PortBindings: nat.PortMap{httpPort: published(c.Ports.HTTP), boltPort: published(c.Ports.Bolt)},
		NetworkMode:  container.NetworkMode(e.settings.Network),
		Mounts:       []mount.Mount{labelled("/data"), labelled("/logs")},
		CapDrop:      []string{"ALL"},
		SecurityOpt:  []string{"no-new-privileges"},
		Resources:    container.Resources{Memory: int64(e.settings.Memory)},
	}, nil, nil, containerName(c))
	return created.ID, e.explain("create the container", err)
}

func (e *Engine) start(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	err := e.client.ContainerStart(ctx, id, container.StartOptions{})
	if err == nil {
		return nil
	}
	switch classifyStartFailure(err) {
	case portTaken:
		return snapshot.ErrPortTaken
	case noSuchAddress:
		return usererror.New("the Docker host has no address "+e.settings.Bind, "correct snapshots.bind")
	case noBash:
		return usererror.New(e.settings.Image+" is not a Neo4j image, since it has no bash", "correct snapshots.image")
	}
	if errdefs.IsNotFound(err) && e.lacksNetwork(ctx) {
		return usererror.New("the Docker engine has no network "+e.settings.Network,
			"create it, or correct snapshots.network")
	}
	return e.explain("start the container", err)
}

// lacksNetwork reports whether snapshots.network names a network that the engine does not have.
func (e *Engine) lacksNetwork(ctx context.Context) bool {
	if e.settings.Network == "" {
		return false
	}
	_, err := e.client.NetworkInspect(ctx, e.settings.Network, network.InspectOptions{})
	return errdefs.IsNotFound(err)
}

func (e *Engine) ours(more ...filters.KeyValuePair) filters.Args {
	return filters.NewArgs(append(more, filters.Arg("label", archiveLabel+"="+e.prefix), filters.Arg("label", snapshotLabel))...)
}

// Containers returns those with the archive's label.
func (e *Engine) Containers(ctx context.Context) ([]snapshot.Container, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	found, err := e.client.ContainerList(ctx, container.ListOptions{All: true, Filters: e.ours()})
	containers := make([]snapshot.Container, len(found))
	for i, summary := range found {
		c := &containers[i]
		c.ID, c.Snapshot, c.Build, c.ArchiveID = summary.ID, summary.Labels[snapshotLabel], summary.Labels[buildLabel], summary.Labels[ownerLabel]
		c.Stopped = summary.State == container.StateExited || summary.State == container.StateDead
		_, _ = fmt.Sscanf(summary.Labels[portsLabel], "%d,%d", &c.Ports.HTTP, &c.Ports.Bolt)
	}
	return containers, e.explain("list the containers", err)
}

// Remove kills the container: what it holds is a copy.
func (e *Engine) Remove(ctx context.Context, c snapshot.Container) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	if c.ID == "" {
		c.ID = containerName(c)
	}
	for {
		err := e.client.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true, RemoveVolumes: true})
		if errdefs.IsNotFound(err) {
			return nil
		}
		if !errdefs.IsConflict(err) { // which says that someone else is removing it
			return e.explain("remove the container of "+c.Snapshot, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Prune removes the archive's volumes that no container uses.
func (e *Engine) Prune(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	found, err := e.client.VolumeList(ctx, volume.ListOptions{Filters: e.ours(filters.Arg("dangling", "true"))})
	if err != nil {
		return e.explain("list the volumes", err)
	}
	for _, lost := range found.Volumes {
		if err := e.client.VolumeRemove(ctx, lost.Name, false); err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
			return e.explain("remove a volume of "+lost.Labels[snapshotLabel], err)
		}
	}
	return nil
}
