package docker

import (
	"cmp"
	"context"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const removalPollInterval = 100 * time.Millisecond

// Containers returns those that are labelled with the archive's prefix.
func (e *Engine) Containers(ctx context.Context) ([]snapshot.Container, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	summaries, err := e.client.ContainerList(ctx, container.ListOptions{All: true, Filters: e.snapshotFilter()})
	if err != nil {
		return nil, e.explain("list the containers", err)
	}
	containers := make([]snapshot.Container, len(summaries))
	for i, summary := range summaries {
		containers[i] = containerFrom(summary)
		if !e.usesPublishedPorts(containers[i].Ports) && summary.NetworkSettings != nil {
			containers[i].Address = addressOnNetwork(summary.NetworkSettings.Networks)
		}
	}
	return containers, nil
}

// Remove kills the container without a clean shutdown, since its data is only a copy.
func (e *Engine) Remove(ctx context.Context, c snapshot.Container) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	idOrName := cmp.Or(c.ID, containerName(c))
	for {
		err := e.client.ContainerRemove(ctx, idOrName, container.RemoveOptions{Force: true, RemoveVolumes: true})
		switch {
		case err == nil, errdefs.IsNotFound(err):
			return e.removeNamedVolumes(ctx, c)
		case errdefs.IsConflict(err): // Someone else is removing it.
			time.Sleep(removalPollInterval)
		default:
			return e.explain("remove the container of "+c.Snapshot, err)
		}
	}
}
