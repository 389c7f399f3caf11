package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/stall"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A startWait shows people what keeps a pod from running, and gives up once that has lasted too long.
type startWait struct {
	meter *progress.Meter
	since map[string]time.Time // when each kind of obstacle, known by its hint, was first seen
}

// pause waits until it is time to look again, or fails if the obstacle has had its time.
func (w *startWait) pause(ctx context.Context, current obstacle) error {
	if _, seen := w.since[current.hint]; !seen {
		w.since[current.hint] = time.Now()
	}
	if time.Since(w.since[current.hint]) >= current.timeout {
		reason := cmp.Or(current.reason, "it was still being set up after "+current.timeout.String())
		return usererror.New(fmt.Sprintf("Kubernetes does not start the pod (%s)", reason), current.hint)
	}
	w.meter.SetWaiting(current.reason)
	if current.reason == "" {
		return sleep.For(ctx, pollInterval)
	}
	return sleep.For(ctx, slowPollInterval)
}

// retry repeats a call while the API server is away, or a quota is full, as one is for a moment after a pod has gone.
func (w *startWait) retry(ctx context.Context, call func() error) error {
	for {
		err := call()
		isWorthRetrying := isTransient(err) || isOverQuota(err)
		if !isWorthRetrying || ctx.Err() != nil {
			return stall.CauseOf(ctx, err)
		}
		failure := usererror.From(err)
		if err := w.pause(ctx, obstacle{reason: failure.Cause, hint: failure.Hint, timeout: roomTimeout}); err != nil {
			return err
		}
	}
}

// startPod creates the pod of a build, and returns it once its container runs.
func (e *Engine) startPod(ctx context.Context, c snapshot.Container, meter *progress.Meter) (*corev1.Pod, error) {
	meter.Begin("starting its pod", 0, 0)
	defer meter.Begin("", 0, 0) // With no phase here, people see that of the export again.
	wait := &startWait{meter: meter, since: map[string]time.Time{}}
	if err := wait.retry(ctx, func() error { return e.createPod(ctx, c) }); err != nil {
		return nil, err
	}
	for {
		var pod *corev1.Pod
		err := wait.retry(ctx, func() (err error) {
			pod, err = e.getPod(ctx, podName(c))
			return err
		})
		if err != nil {
			return nil, err
		}
		if err := lossOf(pod); err != nil {
			return nil, err
		}
		if exit, hasExited := exitOf(pod); hasExited {
			return nil, exit.Explain(e.settings)
		}
		if serverStatus(pod).State.Running != nil && pod.Status.PodIP != "" {
			return pod, nil
		}
		if err := wait.pause(ctx, obstacleOf(pod)); err != nil {
			return nil, err
		}
	}
}

func (e *Engine) createPod(ctx context.Context, c snapshot.Container) error {
	pod, err := e.podFor(ctx, c)
	if err != nil {
		return err
	}
	// The call is not cancelled with ctx. It might still create the pod, after the caller has tried to remove it.
	err = e.request(http.MethodPost, "pods").Body(pod).Do(context.WithoutCancel(ctx)).Error()
	if apierrors.IsAlreadyExists(err) {
		return nil // Its name has the build's token, so an earlier try has made it.
	}
	return e.explain("create the pod", err)
}
