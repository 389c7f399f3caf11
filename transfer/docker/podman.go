package docker

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/volume"
)

// On Podman, this empty volume has the engine's id in this label. All archives share it.
const (
	engineIDVolume = "coldgraph-engine-id"
	engineIDLabel  = "coldgraph.engine"
)

func isPodman(version types.Version) bool {
	return slices.ContainsFunc(version.Components, func(component types.ComponentVersion) bool {
		return component.Name == "Podman Engine"
	})
}

// podmanID returns an id that lasts, since Podman makes up a new one for each call. The host name and the data folder
// would not do alone: two hosts may have the same, and their agents would then take each other's snapshots for lost.
func (e *Engine) podmanID(ctx context.Context) (string, error) {
	// If the volume exists, the engine returns it as it is.
	marker, err := e.client.VolumeCreate(ctx, volume.CreateOptions{
		Name:   engineIDVolume,
		Labels: map[string]string{engineIDLabel: rand.Text()},
	})
	return marker.Labels[engineIDLabel], e.explain("create the volume "+engineIDVolume, err)
}
