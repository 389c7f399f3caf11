package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// serverStatus returns the zero status until the kubelet has reported one.
func serverStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == containerName {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// hasEnded reports whether the kubelet will start nothing in the pod again.
func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// isStopped is also true while the kubelet brings back a server that has crashed.
func isStopped(pod *corev1.Pod) bool {
	_, hasExited := exitOf(pod)
	return hasEnded(pod) || (hasExited && !serverStatus(pod).Ready)
}

// exitOf returns how the server's container has stopped, if it ever has. Of two exits it returns the earlier, since the
// script ends at once if it is started again after a failed build.
func exitOf(pod *corev1.Pod) (launch.Exit, bool) {
	status := serverStatus(pod)
	exit := cmp.Or(status.LastTerminationState.Terminated, status.State.Terminated)
	if exit == nil {
		return launch.Exit{}, false
	}
	return launch.Exit{Code: int(exit.ExitCode), OutOfMemory: exit.Reason == "OOMKilled", Output: exit.Message}, true
}

// lossOf returns snapshot.ErrContainerLost if a pod, which may be nil, was deleted or evicted. If a server shuts
// down cleanly, its evicted pod has just completed, and the kubelet gives no reason.
func lossOf(pod *corev1.Pod) error {
	var reason string
	switch {
	case pod == nil || pod.DeletionTimestamp != nil:
		reason = "its pod was deleted"
	case pod.Status.Phase == corev1.PodFailed:
		// The kubelet restarts a container that fails, so only Kubernetes itself fails a pod.
		reason = "Kubernetes has ended its pod (" + quote(pod.Status.Reason, pod.Status.Message) + ")"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", snapshot.ErrContainerLost, reason)
}

// quote gives Kubernetes' own words for something, in one line of limited length.
func quote(reason, message string) string {
	words := strings.Fields(message)
	if len(words) == 0 {
		return reason
	}
	return fmt.Sprintf("%s: %.600s", reason, strings.TrimSuffix(strings.Join(words, " "), "."))
}

const (
	// roomTimeout is long enough for an autoscaler to add a node, and for a node to pull the image.
	roomTimeout = 15 * time.Minute
	// retryTimeout gives the kubelet three tries at what has failed, as it doubles its pauses from ten seconds.
	retryTimeout = 45 * time.Second
)

// An obstacle is what keeps a pod from running, and may still pass.
type obstacle struct {
	reason  string // in Kubernetes' words; empty while the pod is just starting
	hint    string
	timeout time.Duration
}

// firstWaiting returns why the first of a pod's containers that waits does so. The server waits for all others.
func firstWaiting(pod *corev1.Pod) corev1.ContainerStateWaiting {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.State.Waiting != nil {
			return *status.State.Waiting
		}
	}
	return corev1.ContainerStateWaiting{}
}

// obstacleOf says why a pod does not run yet.
func obstacleOf(pod *corev1.Pod) obstacle {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			const hint = "make room in the cluster, or correct snapshots.memory or " + config.PodTemplateKey
			return obstacle{reason: quote(condition.Reason, condition.Message), hint: hint, timeout: roomTimeout}
		}
	}
	waiting := firstWaiting(pod)
	reason := quote(waiting.Reason, waiting.Message)
	const imageHint = "correct snapshots.image, or the images and imagePullSecrets in " + config.PodTemplateKey
	switch waiting.Reason {
	case "", "ContainerCreating", "PodInitializing":
		return obstacle{hint: "`kubectl get events --namespace " + pod.Namespace + "` says why", timeout: roomTimeout}
	case "InvalidImageName", "ErrImageNeverPull":
		return obstacle{reason: reason, hint: imageHint}
	case "ErrImagePull", "ImagePullBackOff":
		return obstacle{reason: reason, hint: imageHint, timeout: retryTimeout}
	}
	return obstacle{reason: reason, hint: "check " + config.PodTemplateKey, timeout: retryTimeout}
}
