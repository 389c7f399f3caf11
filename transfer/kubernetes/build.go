package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/stall"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// restartTimeout covers the kubelet's longest pause after a crash, which is five minutes, and the server's start.
const restartTimeout = 10 * time.Minute

// Build starts the pod before it waits for the export, so that a wrong setting shows before a long export.
func (e *Engine) Build(ctx context.Context, spec snapshot.BuildSpec) (snapshot.BuildResult, error) {
	pod, err := e.startPod(ctx, spec.Container, spec.Meter)
	if err != nil {
		return snapshot.BuildResult{}, err
	}
	spec.ID = pod.Name

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watching.Go(func() { cancel(e.awaitLoss(ctx, pod.Name)) })
	return launch.Build(ctx, e.settings, spec, e.attach(ctx, pod))
}

// awaitLoss returns once a pod is deleted or evicted, or ctx ends. The streams of a pod whose node has failed just fall
// silent.
func (e *Engine) awaitLoss(ctx context.Context, name string) error {
	for sleep.For(ctx, slowPollInterval) == nil {
		pod, err := e.getPod(ctx, name)
		if err == nil && lossOf(pod) != nil {
			return lossOf(pod)
		}
	}
	return nil
}

// Restart waits for the kubelet, which starts a crashed server by itself. It fails for a pod that has ended.
func (e *Engine) Restart(ctx context.Context, c snapshot.Container, password config.Secret) (snapshot.Address, error) {
	pod, err := e.awaitServer(ctx, c, func(status corev1.ContainerStatus) bool { return status.Ready })
	if err != nil {
		return snapshot.Address{}, err
	}
	address := launch.DirectAddress(pod.Status.PodIP)
	return address, launch.CheckRestarted(ctx, address, password)
}

// SetExpiry waits for a container that the kubelet is starting again. The pod's activeDeadlineSeconds would not do as
// its expiry, since that cannot be raised.
func (e *Engine) SetExpiry(ctx context.Context, c snapshot.Container, expires time.Time) error {
	pod, err := e.awaitServer(ctx, c, func(status corev1.ContainerStatus) bool { return status.State.Running != nil })
	if err != nil {
		return err
	}
	return launch.SetExpiry(ctx, podVolume{engine: e, pod: pod}, expires)
}

// awaitServer returns a built pod once its container meets a condition.
func (e *Engine) awaitServer(
	ctx context.Context, c snapshot.Container, condition func(corev1.ContainerStatus) bool,
) (*corev1.Pod, error) {
	overdue := fmt.Errorf("the server in its pod has not come back in %s", restartTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, restartTimeout, overdue)
	defer cancel()
	for {
		pod, err := e.getPod(ctx, podName(c))
		if err != nil {
			return nil, stall.CauseOf(ctx, err)
		}
		if err := lossOf(pod); err != nil {
			return nil, err
		}
		if hasEnded(pod) {
			return nil, errors.New("its pod has ended, and Kubernetes cannot start one again")
		}
		if condition(serverStatus(pod)) {
			return pod, nil
		}
		if err := sleep.For(ctx, pollInterval); err != nil {
			return nil, context.Cause(ctx)
		}
	}
}
