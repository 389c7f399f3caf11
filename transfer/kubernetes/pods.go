package kubernetes

import (
	"context"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

const (
	pollInterval = 200 * time.Millisecond
	// slowPollInterval spares the API server during a wait that may be long.
	slowPollInterval = 2 * time.Second
)

// Containers returns the pods that are annotated with the archive's prefix.
func (e *Engine) Containers(ctx context.Context) ([]snapshot.Container, error) {
	if e.connectErr != nil {
		return nil, e.connectErr
	}
	var pods corev1.PodList
	list := e.request(http.MethodGet, "pods").Param("labelSelector", prefixKey+"="+labelValue(e.prefix))
	if err := list.Do(ctx).Into(&pods); err != nil {
		return nil, e.explain("list the pods", err)
	}
	var containers []snapshot.Container
	for _, pod := range pods.Items {
		c, isOurs := e.markedAs(&pod.ObjectMeta)
		if !isOurs {
			continue
		}
		c.Removing = pod.DeletionTimestamp != nil
		c.Stopped = isStopped(&pod)
		if !c.Stopped && pod.Status.PodIP != "" {
			c.Address = launch.DirectAddress(pod.Status.PodIP)
		}
		containers = append(containers, c)
	}
	return containers, nil
}

// getPod returns nil if there is no such pod.
func (e *Engine) getPod(ctx context.Context, name string) (*corev1.Pod, error) {
	var pod corev1.Pod
	err := e.request(http.MethodGet, "pods").Name(name).Do(ctx).Into(&pod)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return &pod, e.explain("read the pod "+name, err)
}

// podFor returns the pod of a build, with its owner if there is one.
func (e *Engine) podFor(ctx context.Context, c snapshot.Container) (*corev1.Pod, error) {
	pod := e.newPod(c)
	name := e.settings.Kubernetes.Owner
	if name == "" {
		return pod, nil
	}
	var owner corev1.ConfigMap
	if err := e.request(http.MethodGet, "configmaps").Name(name).Do(ctx).Into(&owner); err != nil {
		return nil, e.explain("read the owner of the pods", err)
	}
	pod.OwnerReferences = append(pod.OwnerReferences, metav1.OwnerReference{
		APIVersion: "v1",
		Kind:       "ConfigMap",
		Name:       name,
		UID:        owner.UID,
		Controller: new(true), // `kubectl drain` refuses a pod without one.
	})
	return pod, nil
}

// Remove does not wait, since a pod on a node that has failed stays until that node is back or deleted. Kubernetes
// deletes its volumes with it.
func (e *Engine) Remove(ctx context.Context, c snapshot.Container) error {
	err := e.request(http.MethodDelete, "pods").Name(podName(c)).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return nil
	}
	return e.explain("delete the pod "+podName(c), err)
}

// Prune has nothing to do, since no volume outlives its pod.
func (e *Engine) Prune(context.Context) error { return nil }
