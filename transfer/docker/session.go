package docker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// errStopped ends the context of a session whose container has.
var errStopped = errors.New("the container stopped")

// A session is attached to a container while it starts, and talks to start.sh.
type session struct {
	*Engine
	container snapshot.Container
	stream    types.HijackedResponse
	said      chan string // the script's lines, without their prefix

	mutex     sync.Mutex
	started   time.Time // when the latest server said so
	complaint string    // the line that most likely says why the container stopped
}

// attend starts a container, and calls work with a context that ends if the container does.
func (e *Engine) attend(ctx context.Context, c snapshot.Container, work func(context.Context, *session) error) error {
	limited, cancel := context.WithTimeout(ctx, callLimit)
	stream, err := e.client.ContainerAttach(limited, c.ID, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	cancel()
	if err != nil {
		return e.explain("attach to the container", err)
	}
	s := &session{Engine: e, container: c, stream: stream, said: make(chan string, 8)}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output, merged := io.Pipe()
	var reading sync.WaitGroup
	defer reading.Wait()
	defer stream.Close()
	reading.Go(func() {
		_, err := stdcopy.StdCopy(merged, merged, stream.Reader)
		merged.CloseWithError(err)
	})
	reading.Go(func() {
		s.read(output)
		stop(errStopped)
	})
	if err := e.start(ctx, c.ID); err != nil {
		return err
	}
	if err = causeOf(running, work(running, s)); errors.Is(err, errStopped) {
		return s.explainStop(ctx)
	}
	return err
}

// tellingPatterns find ever more telling lines.
var tellingPatterns = []*regexp.Regexp{
	regexp.MustCompile(`^\S`),
	regexp.MustCompile(`(?i)^\S.*(error|exception|fail|invalid|denied|not found)|^error`),
	regexp.MustCompile(`^Caused by|Error: |Unrecognized setting|No space left|OutOfMemoryError`),
}

// weight says how likely a line is to tell why the container stopped.
func weight(line string) (weight int) {
	for i, pattern := range tellingPatterns {
		if pattern.MatchString(line) && !strings.HasPrefix(line, "Picked up ") && !strings.HasPrefix(line, "Run with ") {
			weight = i + 1
		}
	}
	return weight
}

func (s *session) read(output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		line = strings.TrimRight(line, "\r\n")
		s.mutex.Lock()
		if words, ours := strings.CutPrefix(line, "coldgraph: "); ours {
			s.started, s.complaint = time.Time{}, ""
			select {
			case s.said <- words:
			default:
			}
		} else if strings.HasSuffix(line, " Started.") {
			s.started = time.Now()
		} else if weight(line) >= max(1, weight(s.complaint)) {
			s.complaint = line
		}
		s.mutex.Unlock()
	}
}

func (s *session) explainStop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	// The output ends a moment before the engine knows why.
	ended, failed := s.client.ContainerWait(ctx, s.container.ID, container.WaitConditionNotRunning)
	select {
	case <-ended:
	case err := <-failed:
		slog.Debug("cannot wait for the container", "error", err) // the inspection says more
	}
	found, err := s.client.ContainerInspect(ctx, s.container.ID)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case err != nil:
		return fmt.Errorf("the container was lost (%w); rebuild the snapshot", err)
	case found.State.OOMKilled || strings.Contains(s.complaint, "OutOfMemoryError"):
		return fmt.Errorf("the container ran out of its %s of memory; raise snapshots.memory", s.settings.Memory)
	}
	return fmt.Errorf("the container stopped with code %d (its last words: %.400q); check snapshots.image, snapshots.env and snapshots.memory, and the Docker host's disk",
		found.State.ExitCode, s.complaint)
}

// hear waits for the script's next line.
func (s *session) hear(ctx context.Context, what string, limit time.Duration) (string, error) {
	select {
	case words := <-s.said:
		return words, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-time.After(limit):
		return "", fmt.Errorf("the container did not %s within %s; see whether the Docker host is short of CPU, memory or disk", what, limit)
	}
}

// proceed tells the script that our part is done.
func (s *session) proceed() error {
	_, err := s.stream.Conn.Write([]byte("\n"))
	return s.explain("write to the container", err)
}

func (s *session) sinceStarted() (time.Duration, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return time.Since(s.started), !s.started.IsZero()
}
