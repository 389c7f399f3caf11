package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/archival/progress"
)

// HasImage reports whether the engine has the snapshots' image, so that nothing must be pulled.
func (e *Engine) HasImage(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, err := e.client.ImageInspect(ctx, e.settings.Image)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil, e.explain("look for the image "+e.settings.Image, err)
}

func (e *Engine) ensureImage(ctx context.Context, meter *progress.Meter) error {
	if present, err := e.HasImage(ctx); present || err != nil {
		return err
	}
	defer meter.Begin("", 0, 0)
	meter.Begin("pulling the image", 0, 0)
	err := e.pull(ctx)
	if err != nil && !client.IsErrConnectionFailed(err) {
		return fmt.Errorf("the image %s is not on the Docker host, and cannot be pulled (%.300s); correct snapshots.image, "+
			"or snapshots.registry_user and snapshots.registry_password, or load the image with `docker load`", e.settings.Image, err.Error())
	}
	return e.explain("pull the image", err)
}

func (e *Engine) pull(ctx context.Context) (err error) {
	var options image.PullOptions
	if e.settings.RegistryUser != "" {
		login := registry.AuthConfig{Username: e.settings.RegistryUser, Password: string(e.settings.RegistryPassword)}
		if options.RegistryAuth, err = registry.EncodeAuthConfig(login); err != nil {
			return err
		}
	}
	ctx, moved, stop := untilStalled(ctx, "nothing came")
	defer stop()
	stream, err := e.client.ImagePull(ctx, e.settings.Image, options)
	if err != nil {
		return causeOf(ctx, err)
	}
	defer stream.Close()
	for messages := json.NewDecoder(stream); ; moved() {
		var message struct {
			Detail struct{ Message string } `json:"errorDetail"`
		}
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return causeOf(ctx, err)
		case message.Detail.Message != "":
			return errors.New(message.Detail.Message)
		}
	}
}
