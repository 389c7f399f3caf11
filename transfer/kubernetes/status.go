package kubernetes

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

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

// lossOf returns snapshot.ErrContainerLost if a pod, which may be nil, was deleted or evicted. It misses an eviction
// in which the server shut down cleanly, since the kubelet reports that pod as completed.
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
