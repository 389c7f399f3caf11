package kubernetes

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/coldgraph/coldgraph/config"
)

const (
	// roomTimeout is long enough for an autoscaler to add a node, and for a node to pull the image.
	roomTimeout = 15 * time.Minute
	// retryTimeout gives the kubelet three tries at what has failed, as it doubles its pauses from ten seconds.
	retryTimeout = 45 * time.Second
)

// An obstacle is what keeps a pod from running. The build fails once it has lasted for its timeout.
type obstacle struct {
	reason  string // in Kubernetes' words; empty while the pod is just starting
	hint    string
	timeout time.Duration
}

// firstWaiting returns the state of the first container that waits. The server starts after the init containers.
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
