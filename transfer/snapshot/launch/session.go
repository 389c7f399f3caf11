package launch

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/stall"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	// stopDelay is how long a container may take to stop after its server has dropped a connection.
	stopDelay = 3 * time.Second
	// reachTimeout is how long a container may take to show that its host still works.
	reachTimeout = 20 * time.Second
)

// errStopped is the cause with which a session's context ends when its container stops.
var errStopped = errors.New("the container stopped")

// A session talks to start.sh while a container starts.
type session struct {
	settings  config.Snapshots
	container Attachment
	output    *containerOutput
	address   snapshot.Address // set by connect
}

// inSession runs work, and closes the attachment. If the container stops, the context of the work ends, and the error
// says why it stopped.
func inSession(
	ctx context.Context, settings config.Snapshots, container Attachment, work func(context.Context, *session) error,
) error {
	s := &session{settings: settings, container: container, output: newContainerOutput()}
	workCtx, cancelWork := context.WithCancelCause(ctx)
	defer cancelWork(nil)
	var following sync.WaitGroup
	following.Go(func() {
		s.output.follow(container)
		cancelWork(errStopped)
	})
	defer following.Wait()
	defer container.Close()

	err := work(workCtx, s)
	if err == nil {
		return nil
	}
	// The failure may be only the first sign that the container is stopping, or that its host has failed.
	_ = sleep.For(workCtx, stopDelay)
	if !errors.Is(err, snapshot.ErrContainerLost) && !s.isInReach(workCtx) {
		err = fmt.Errorf("%w: %w", snapshot.ErrContainerLost, err)
	}
	err = stall.CauseOf(workCtx, err)
	if !errors.Is(err, errStopped) {
		return err
	}
	exit, err := container.AwaitExit(ctx)
	if err != nil {
		return err
	}
	return exit.explainWith(settings, s.output)
}

// isInReach reports whether the container still takes an upload, of no files.
func (s *session) isInReach(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	return upload(ctx, s.container, "reach the container", func(*tar.Writer) error { return nil }) == nil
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
			"see whether its host is short of CPU, memory or disk", action, timeout)
	}
}

// proceed tells the script to go on to its next stage.
func (s *session) proceed() error {
	if _, err := s.container.Write([]byte("\n")); err != nil {
		return usererror.Wrap("write to the container", err)
	}
	return nil
}
