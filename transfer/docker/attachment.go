package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// A dataVolume is the launch.DataVolume of a container.
type dataVolume struct {
	engine    *Engine
	container snapshot.Container
}

func (v dataVolume) Extract(ctx context.Context, files io.Reader) error {
	options := container.CopyToContainerOptions{}
	err := v.engine.client.CopyToContainer(ctx, v.container.ID, launch.DataDir, files, options)
	return v.engine.explain("copy into the container of "+v.container.Snapshot, err)
}

// An attachment is the launch.Attachment of a container.
type attachment struct {
	dataVolume
	stream types.HijackedResponse
	output *io.PipeReader
}

// startAttached attaches to a container, and then starts it. The caller closes the result.
func (e *Engine) startAttached(ctx context.Context, c snapshot.Container) (*attachment, error) {
	attached, err := e.attach(ctx, c)
	if err != nil {
		// Podman takes the ports when it is attached to, and only the answer to a start says what is wrong with them.
		return nil, cmp.Or(e.start(ctx, c.ID), err)
	}
	if err := e.start(ctx, c.ID); err != nil {
		_ = attached.Close()
		return nil, err
	}
	return attached, nil
}

func (e *Engine) attach(ctx context.Context, c snapshot.Container) (*attachment, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	stream, err := e.client.ContainerAttach(ctx, c.ID, options)
	if err != nil {
		return nil, e.explain("attach to the container", err)
	}
	reader, writer := io.Pipe()
	go func() {
		// Docker sends stdout and stderr as frames of one stream. This unwraps both into the pipe.
		_, err := stdcopy.StdCopy(writer, writer, stream.Reader)
		writer.CloseWithError(err)
	}()
	return &attachment{dataVolume: dataVolume{engine: e, container: c}, stream: stream, output: reader}, nil
}

func (a *attachment) Read(data []byte) (int, error)  { return a.output.Read(data) }
func (a *attachment) Write(data []byte) (int, error) { return a.stream.Conn.Write(data) }

func (a *attachment) Close() error {
	a.stream.Close()
	return a.output.Close()
}

func (a *attachment) Address(ctx context.Context) (snapshot.Address, error) {
	return a.engine.addressOf(ctx, a.container)
}

func (a *attachment) ReachHint() string {
	const hint = "if coldgraph runs in a container, set snapshots.network to a network that it is on"
	if a.engine.settings.Network != "" || a.container.Ports.IsPublished() {
		return hint
	}
	return hint + "; a host with Docker Desktop or a rootless engine reaches containers only by snapshots.ports"
}

func (a *attachment) AwaitExit(ctx context.Context) (launch.Exit, error) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	// The output ends a moment before the engine knows why.
	stopped, waitFailed := a.engine.client.ContainerWait(ctx, a.container.ID, container.WaitConditionNotRunning)
	select {
	case <-stopped:
	case err := <-waitFailed:
		slog.Debug("cannot wait for the container", "error", err) // The inspection says more.
	}
	details, err := a.engine.client.ContainerInspect(ctx, a.container.ID)
	switch {
	case errdefs.IsNotFound(err), err == nil && details.State.Status == container.StateRemoving:
		return launch.Exit{}, fmt.Errorf("%w: someone has removed it", snapshot.ErrContainerLost)
	case err != nil:
		return launch.Exit{}, fmt.Errorf("%w: %w", snapshot.ErrContainerLost, err)
	}
	return launch.Exit{Code: details.State.ExitCode, OutOfMemory: details.State.OOMKilled}, nil
}
