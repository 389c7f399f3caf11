package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"

	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// exitTimeout is how long the kubelet may take to report that a container has stopped.
const exitTimeout = 15 * time.Second

var errDisconnected = errors.New("the connection to the pod broke")

// stream connects to the standard streams of the server's container, or of a command in it, until the other side ends
// them. It uses SPDY, since a WebSocket would need the verb "get" too.
func (e *Engine) stream(
	ctx context.Context, pod *corev1.Pod, subresource string, command []string, streams remotecommand.StreamOptions,
) error {
	address := e.request(http.MethodPost, "pods").Name(pod.Name).SubResource(subresource).URL()
	address.RawQuery = url.Values{
		"container": {containerName},
		"command":   command,
		"stdin":     {"true"},
		"stdout":    {"true"},
		"stderr":    {"true"},
	}.Encode()
	executor, err := remotecommand.NewSPDYExecutor(e.cluster, http.MethodPost, address)
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, streams)
}

// A podVolume is the launch.DataVolume of a pod.
type podVolume struct {
	engine *Engine
	pod    *corev1.Pod
}

// extractScript says that it is done, since the client takes a connection that breaks for a command that has succeeded.
// With --touch, a node whose clock is behind gives no warnings.
const extractScript = "tar --extract --touch --file=- --directory=" + launch.DataDir + " && echo done"

func (v podVolume) Extract(ctx context.Context, files io.Reader) error {
	var stdout, stderr bytes.Buffer
	streams := remotecommand.StreamOptions{Stdin: files, Stdout: &stdout, Stderr: &stderr}
	err := v.engine.stream(ctx, v.pod, "exec", []string{"sh", "-c", extractScript}, streams)
	switch {
	case ctx.Err() != nil: // The client may still be writing to the buffers.
		return context.Cause(ctx)
	case errors.As(err, new(exec.CodeExitError)):
		err = errors.New(quote(err.Error(), stderr.String()))
	case isTransient(err), err == nil && stdout.Len() == 0:
		return fmt.Errorf("%w: %w", snapshot.ErrContainerLost, cmp.Or(err, errDisconnected))
	}
	return v.engine.explain("run tar in the pod "+v.pod.Name, err)
}

// An attachment is the launch.Attachment of a pod.
type attachment struct {
	podVolume
	input  *io.PipeWriter
	output *io.PipeReader
	detach context.CancelFunc

	ended     chan struct{} // closed when the stream has ended
	streamErr error         // set before that
}

// attach connects in the background. If that fails, the output ends, and AwaitExit says why.
func (e *Engine) attach(ctx context.Context, pod *corev1.Pod) *attachment {
	ctx, cancel := context.WithCancel(ctx)
	a := &attachment{podVolume: podVolume{engine: e, pod: pod}, detach: cancel, ended: make(chan struct{})}
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	a.input = input
	a.output = output
	go func() {
		streams := remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: stdout}
		a.streamErr = e.stream(ctx, pod, "attach", nil, streams)
		close(a.ended)
		_ = stdin.Close()
		_ = stdout.Close()
	}()
	return a
}

func (a *attachment) Read(data []byte) (int, error)  { return a.output.Read(data) }
func (a *attachment) Write(data []byte) (int, error) { return a.input.Write(data) }

func (a *attachment) Close() error {
	a.detach()
	<-a.ended
	return nil
}

func (a *attachment) Address(context.Context) (snapshot.Address, error) {
	return launch.DirectAddress(a.pod.Status.PodIP), nil
}

func (a *attachment) ReachHint() string {
	return "run the transfer agent in the cluster, and see that the network policies let it reach the pod"
}

func (a *attachment) AwaitExit(ctx context.Context) (launch.Exit, error) {
	<-a.ended
	streamErr := a.engine.explain("attach to the pod", a.streamErr)
	if lacksRight(a.streamErr) {
		return launch.Exit{}, streamErr
	}
	pod, err := a.awaitExitOrLoss(ctx)
	if err != nil {
		return launch.Exit{}, fmt.Errorf("%w: %w", snapshot.ErrContainerLost, err)
	}
	if err := lossOf(pod); err != nil {
		return launch.Exit{}, err
	}
	if exit, hasExited := exitOf(pod); hasExited {
		return exit, nil
	}
	return launch.Exit{}, fmt.Errorf("%w: %w", snapshot.ErrContainerLost, cmp.Or(streamErr, errDisconnected))
}

// awaitExitOrLoss returns the pod once it is lost or its container has stopped. After exitTimeout it returns the pod
// as it is.
func (a *attachment) awaitExitOrLoss(ctx context.Context) (*corev1.Pod, error) {
	deadline := time.Now().Add(exitTimeout)
	for {
		pod, err := a.engine.getPod(ctx, a.pod.Name)
		if err != nil || lossOf(pod) != nil || time.Now().After(deadline) {
			return pod, err
		}
		if _, hasExited := exitOf(pod); hasExited {
			return pod, nil
		}
		if err := sleep.For(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}
