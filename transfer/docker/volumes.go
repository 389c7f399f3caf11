package docker

import (
	"context"
	"path"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// volumeTargets are the volumes that the image declares.
var volumeTargets = []string{launch.DataDir, launch.LogsDir}

func volumeName(c snapshot.Container, target string) string {
	return containerName(c) + "-" + path.Base(target)
}

// prepareMounts returns the mounts that give a container's volumes their labels. Docker makes such volumes with the
// container. Podman would drop the labels, so there they are made beforehand, and need names.
func (e *Engine) prepareMounts(ctx context.Context, c snapshot.Container) ([]mount.Mount, error) {
	described, err := e.describe(ctx)
	if err != nil {
		return nil, err
	}
	labels := e.labelsFor(c)
	var mounts []mount.Mount
	for _, target := range volumeTargets {
		next := mount.Mount{Type: mount.TypeVolume, Target: target, VolumeOptions: &mount.VolumeOptions{Labels: labels}}
		if described.podman {
			next.Source = volumeName(c, target)
			_, err := e.client.VolumeCreate(ctx, volume.CreateOptions{Name: next.Source, Labels: labels})
			if err != nil {
				return nil, e.explain("create a volume", err)
			}
		}
		mounts = append(mounts, next)
	}
	return mounts, nil
}

// removeNamedVolumes removes those that prepareMounts made, since they do not go with their container.
func (e *Engine) removeNamedVolumes(ctx context.Context, c snapshot.Container) error {
	described, err := e.describe(ctx)
	if err != nil || !described.podman {
		return err
	}
	for _, target := range volumeTargets {
		if err := e.removeVolume(ctx, volumeName(c, target), c.Snapshot); err != nil {
			return err
		}
	}
	return nil
}

// Prune removes the archive's volumes that no container uses.
func (e *Engine) Prune(ctx context.Context) error {
	e.volumeMutex.Lock()
	defer e.volumeMutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	filter := e.snapshotFilter()
	filter.Add("dangling", "true")
	dangling, err := e.client.VolumeList(ctx, volume.ListOptions{Filters: filter})
	if err != nil {
		return e.explain("list the volumes", err)
	}
	for _, unused := range dangling.Volumes {
		// Podman lists a volume that passes any one of the filters, and so also those of other programs.
		if unused.Labels[prefixLabel] != e.prefix || unused.Labels[snapshotLabel] == "" {
			continue
		}
		if err := e.removeVolume(ctx, unused.Name, unused.Labels[snapshotLabel]); err != nil {
			return err
		}
	}
	return nil
}

// removeVolume succeeds also if the volume is gone already, or is in use.
func (e *Engine) removeVolume(ctx context.Context, name, snapshotName string) error {
	err := e.client.VolumeRemove(ctx, name, false)
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil
	}
	return e.explain("remove a volume of "+snapshotName, err)
}
