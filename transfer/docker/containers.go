package docker

import (
	"cmp"
	"context"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"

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
		case errdefs.IsNotFound(err):
			return nil
		case errdefs.IsConflict(err): // Someone else is removing it.
			time.Sleep(removalPollInterval)
		default:
			return e.explain("remove the container of "+c.Snapshot, err)
		}
	}
}

// Prune removes the archive's volumes that no container uses.
func (e *Engine) Prune(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	filter := e.snapshotFilter()
	filter.Add("dangling", "true")
	dangling, err := e.client.VolumeList(ctx, volume.ListOptions{Filters: filter})
	if err != nil {
		return e.explain("list the volumes", err)
	}
	for _, unused := range dangling.Volumes {
		err := e.client.VolumeRemove(ctx, unused.Name, false)
		// A volume may have been removed or taken into use since it was listed.
		if err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
			return e.explain("remove a volume of "+unused.Labels[snapshotLabel], err)
		}
	}
	return nil
}
