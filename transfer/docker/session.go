package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// errStopped is the cause with which a session's context ends when its container stops.
var errStopped = errors.New("the container stopped")

// A session is attached to a container while it starts, and talks to start.sh.
type session struct {
	*Engine
	container snapshot.Container
	stream    types.HijackedResponse
	output    *containerOutput
}

// startAttached starts a container, and stays attached while work runs. If the container stops, the context of the work
// ends, and the error says why it stopped.
func (e *Engine) startAttached(
	ctx context.Context, c snapshot.Container, work func(context.Context, *session) error,
) error {
	stream, err := e.attach(ctx, c.ID)
	if err != nil {
		// Podman takes the ports when it is attached to, and only the answer to a start says what is wrong with them.
		return cmp.Or(e.start(ctx, c.ID), err)
	}
	s := &session{Engine: e, container: c, stream: stream, output: newContainerOutput()}
	workCtx, cancelWork := context.WithCancelCause(ctx)
	defer cancelWork(nil)
	detach := s.followOutput(func() { cancelWork(errStopped) })
	defer detach()

	if err := e.start(ctx, c.ID); err != nil {
		return err
	}
	err = causeOf(workCtx, work(workCtx, s))
	if errors.Is(err, errStopped) {
		return s.explainStop(ctx)
	}
	return err
}

func (e *Engine) attach(ctx context.Context, containerID string) (types.HijackedResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	stream, err := e.client.ContainerAttach(ctx, containerID, options)
	return stream, e.explain("attach to the container", err)
}

// followOutput feeds s.output in the background, and calls onEnd when the stream ends. Calling detach closes the
// stream, and waits for that.
func (s *session) followOutput(onEnd func()) (detach func()) {
	reader, writer := io.Pipe()
	var following sync.WaitGroup
	following.Go(func() {
		// Docker sends stdout and stderr as frames of one stream. This unwraps both into the pipe.
		_, err := stdcopy.StdCopy(writer, writer, s.stream.Reader)
		writer.CloseWithError(err)
	})
	following.Go(func() {
		s.output.follow(reader)
		onEnd()
	})
	return func() {
		s.stream.Close()
		following.Wait()
	}
}

// awaitMessage waits for the script's next message. The action completes "the container did not ..." if none comes.
func (s *session) awaitMessage(ctx context.Context, action string, timeout time.Duration) (string, error) {
	select {
	case message := <-s.output.messages:
		return message, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-time.After(timeout):
		return "", fmt.Errorf("the container did not %s within %s; "+
			"see whether the Docker host is short of CPU, memory or disk", action, timeout)
	}
}

// proceed tells the script to go on to its next stage.
func (s *session) proceed() error {
	_, err := s.stream.Conn.Write([]byte("\n"))
	return s.explain("write to the container", err)
}

// explainStop finds out why the container stopped, and returns that as an error.
func (s *session) explainStop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	// The output ends a moment before the engine knows why.
	stopped, waitFailed := s.client.ContainerWait(ctx, s.container.ID, container.WaitConditionNotRunning)
	select {
	case <-stopped:
	case err := <-waitFailed:
		slog.Debug("cannot wait for the container", "error", err) // The inspection says more.
	}
	details, err := s.client.ContainerInspect(ctx, s.container.ID)
	if err != nil {
		return fmt.Errorf("the container was lost (%w); rebuild the snapshot", err)
	}
	logLine := s.output.likelyError()
	if details.State.OOMKilled || strings.Contains(logLine, "OutOfMemoryError") {
		return fmt.Errorf("the container ran out of its %s of memory; raise snapshots.memory", s.settings.Memory)
	}
	return fmt.Errorf("the container stopped with code %d (its last words: %.400q); "+
		"check snapshots.image, snapshots.env and snapshots.memory, and the Docker host's disk",
		details.State.ExitCode, logLine)
}
