package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// CheckImage reports whether the engine has the snapshots' image, so that nothing must be pulled. The error is
// ErrNotCommunity if the image declares another edition.
func (e *Engine) CheckImage(ctx context.Context) (present bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	details, err := e.client.ImageInspect(ctx, e.settings.Image)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, e.explain("look for the image "+e.settings.Image, err)
	}
	return true, e.checkDeclaredEdition(details)
}

// ensureImage pulls the image unless the engine has it, and checks it.
func (e *Engine) ensureImage(ctx context.Context, meter *progress.Meter) error {
	present, err := e.CheckImage(ctx)
	if present || err != nil {
		return err
	}
	meter.Begin("pulling the image", 0, 0)
	defer meter.Begin("", 0, 0) // With no phase here, people see that of the export again.

	err = e.pull(ctx)
	if err == nil {
		_, err = e.CheckImage(ctx)
		return err
	}
	if client.IsErrConnectionFailed(err) {
		return e.unreachable(err)
	}
	return fmt.Errorf("the image %s is not on the Docker host, and cannot be pulled (%.300v); "+
		"correct snapshots.image, or snapshots.registry_user and snapshots.registry_password, "+
		"or load the image with `docker load`", e.settings.Image, err)
}

func (e *Engine) pull(ctx context.Context) error {
	auth, err := e.registryAuth()
	if err != nil {
		return err
	}
	ctx, watchdog := watchForStall(ctx, "nothing came")
	defer watchdog.stop()
	stream, err := e.client.ImagePull(ctx, e.settings.Image, image.PullOptions{RegistryAuth: auth})
	if err != nil {
		return causeOf(ctx, err)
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
			return causeOf(ctx, err)
		case message.Error.Message != "":
			return errors.New(message.Error.Message)
		}
		watchdog.reset()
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

// kernelJarPattern captures the whole version, the major and the minor.
var kernelJarPattern = regexp.MustCompile(`neo4j-kernel-((\d+)\.(\d+)\S*)\.jar`)

// imageVersion reads Neo4j's version from the path of the kernel's jar, since an image's own name may be anything.
func imageVersion(imageName, kernelJar string) (neo4jdb.Server, error) {
	var server neo4jdb.Server
	parts := kernelJarPattern.FindStringSubmatch(kernelJar)
	if parts == nil {
		return server, fmt.Errorf("%s is not a Neo4j image; correct snapshots.image", imageName)
	}
	server.Version = parts[1]
	server.Major, _ = strconv.Atoi(parts[2])
	server.Minor, _ = strconv.Atoi(parts[3])
	if !server.AtLeast(4, 4) {
		return server, fmt.Errorf("the image %s holds %s, which is too old for the importer's options; "+
			"set snapshots.image to 4.4 or later", imageName, server)
	}
	return server, nil
}
