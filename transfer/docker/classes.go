package docker

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"

	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// classesLabel has the id of the image whose class data archive a volume keeps. All archives share these volumes.
const classesLabel = "coldgraph.classes"

// A classesVolume keeps the class data archive of one image.
type classesVolume struct{ imageID string }

// name is also that of the container which fills the volume, so that only one does.
func (v classesVolume) name() string {
	_, hash, _ := strings.Cut(v.imageID, ":")
	return fmt.Sprintf("coldgraph-classes-%.12s", hash)
}

func (v classesVolume) labels() map[string]string { return map[string]string{classesLabel: v.imageID} }

// readOnlyMount keeps one snapshot from changing the code that another runs.
func (v classesVolume) readOnlyMount() mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Source: v.name(), Target: launch.ClassesDir, ReadOnly: true}
}

// ensureClassesVolume creates the volume for an image, unless it exists.
func (e *Engine) ensureClassesVolume(ctx context.Context, imageID string) (classesVolume, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	classes := classesVolume{imageID: imageID}
	_, err := e.client.VolumeCreate(ctx, volume.CreateOptions{Name: classes.name(), Labels: classes.labels()})
	return classes, e.explain("create a volume", err)
}

// fillClassesVolume starts a container that makes the class data archive, if the build in another container has listed
// its classes. It does not wait for the end. A failure only leaves later builds slower.
func (e *Engine) fillClassesVolume(ctx context.Context, classes classesVolume, builtID string) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := e.startFilling(ctx, classes, builtID)
	switch {
	case err == nil:
		e.removeOldClassesVolumes(ctx)
	case errdefs.IsNotFound(err), errdefs.IsConflict(err): // It is filled already, or is being filled.
	default:
		slog.Debug("no class data archive is made", "error", err)
	}
}

func (e *Engine) startFilling(ctx context.Context, classes classesVolume, builtID string) error {
	const cpuShares = 256 // a quarter of a snapshot's

	lists, _, err := e.client.CopyFromContainer(ctx, builtID, launch.ClassListsDir)
	if err != nil {
		return err
	}
	defer lists.Close()
	// This clears away one that a killed process has left unstarted. The engine refuses for one that runs.
	_ = e.client.ContainerRemove(ctx, classes.name(), container.RemoveOptions{RemoveVolumes: true})

	config := &container.Config{
		Image:      classes.imageID,
		Entrypoint: launch.ClassesCommand(),
		Labels:     classes.labels(),
		User:       imageUser,
	}
	writable := mount.Mount{Type: mount.TypeVolume, Source: classes.name(), Target: launch.DataDir}
	host := e.confinedHostConfig([]mount.Mount{writable})
	host.NetworkMode = "none"
	host.AutoRemove = true
	host.CPUShares = cpuShares
	created, err := e.client.ContainerCreate(ctx, config, host, nil, nil, classes.name())
	if err != nil {
		return err
	}
	err = e.client.CopyToContainer(ctx, created.ID, launch.LogsDir, lists, container.CopyToContainerOptions{})
	if err != nil {
		return err
	}
	return e.client.ContainerStart(ctx, created.ID, container.StartOptions{})
}

// removeOldClassesVolumes removes those whose images are gone. What it misses waits for the next new image.
func (e *Engine) removeOldClassesVolumes(ctx context.Context) {
	labelled := filters.NewArgs(filters.Arg("label", classesLabel))
	listed, _ := e.client.VolumeList(ctx, volume.ListOptions{Filters: labelled})
	for _, found := range listed.Volumes {
		imageID := found.Labels[classesLabel]
		if imageID == "" {
			continue
		}
		if _, err := e.client.ImageInspect(ctx, imageID); errdefs.IsNotFound(err) {
			_ = e.client.VolumeRemove(ctx, found.Name, false)
		}
	}
}
