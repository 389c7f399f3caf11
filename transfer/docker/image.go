package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/stall"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// CheckImage reports whether the engine has the snapshots' image, so that nothing must be pulled. The error is
// launch.ErrNotCommunity if the image declares another edition.
func (e *Engine) CheckImage(ctx context.Context) (present bool, err error) {
	id, err := e.inspectImage(ctx)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return id != "", err
}

// inspectImage returns the id of the snapshots' image if the engine has it, even along with launch.ErrNotCommunity.
func (e *Engine) inspectImage(ctx context.Context) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	details, err := e.client.ImageInspect(ctx, e.settings.Image)
	if err != nil {
		return "", e.explain("look for the image "+e.settings.Image, err)
	}
	return details.ID, e.checkDeclaredEdition(details)
}

// checkDeclaredEdition refuses an image by the variable that the official ones have, and those built from them. It
// passes an image that declares nothing.
func (e *Engine) checkDeclaredEdition(details image.InspectResponse) error {
	if details.Config == nil {
		return nil
	}
	for _, variable := range details.Config.Env {
		if edition, found := strings.CutPrefix(variable, "NEO4J_EDITION="); found {
			return launch.CheckEdition(e.settings.Image, edition)
		}
	}
	return nil
}

// ensureImage pulls the image unless the engine has it, checks it, and returns its id.
func (e *Engine) ensureImage(ctx context.Context, meter *progress.Meter) (id string, err error) {
	id, err = e.inspectImage(ctx)
	if !errdefs.IsNotFound(err) {
		return id, err
	}
	meter.Begin("pulling the image", 0, 0)
	defer meter.Begin("", 0, 0) // With no phase here, people see that of the export again.

	err = e.pull(ctx)
	if err == nil {
		return e.inspectImage(ctx)
	}
	if client.IsErrConnectionFailed(err) {
		return "", e.unreachable(err)
	}
	return "", fmt.Errorf("the image %s is not on the Docker host, and cannot be pulled (%.300v); "+
		"correct snapshots.image, or snapshots.registry_user and snapshots.registry_password, "+
		"or load the image with `docker load`", e.settings.Image, err)
}

func (e *Engine) pull(ctx context.Context) error {
	auth, err := e.registryAuth()
	if err != nil {
		return err
	}
	ctx, watchdog := stall.Watch(ctx, "nothing came")
	defer watchdog.Stop()
	stream, err := e.client.ImagePull(ctx, e.settings.Image, image.PullOptions{RegistryAuth: auth})
	if err != nil {
		return stall.CauseOf(ctx, err)
	}
	defer stream.Close()

	// The engine streams its progress as JSON messages, and reports a failure as one of them.
	messages := json.NewDecoder(stream)
	for {
		var message struct {
			Error struct{ Message string } `json:"errorDetail"`
		}
		err := messages.Decode(&message)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return stall.CauseOf(ctx, err)
		case message.Error.Message != "":
			return errors.New(message.Error.Message)
		}
		watchdog.Reset()
	}
}

// registryAuth returns the encoded login for the registry, or "" if none is set.
func (e *Engine) registryAuth() (string, error) {
	if e.settings.RegistryUser == "" {
		return "", nil
	}
	return registry.EncodeAuthConfig(registry.AuthConfig{
		Username: e.settings.RegistryUser,
		Password: string(e.settings.RegistryPassword),
	})
}
