package kubernetes

import (
	"context"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

const (
	pollInterval = 200 * time.Millisecond
	// removalTimeout is enough for a node that works. On one that has failed, a pod stays until the node is deleted.
	removalTimeout = 30 * time.Second
)

// Containers leaves out the pods that are being deleted, so that their snapshots are built again at once.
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
		if !isOurs || pod.DeletionTimestamp != nil {
			continue
		}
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

// Remove deletes the pod. Kubernetes deletes its volumes with it.
func (e *Engine) Remove(ctx context.Context, c snapshot.Container) error {
	name := podName(c)
	err := e.request(http.MethodDelete, "pods").Name(name).Do(ctx).Error()
	if err != nil && !apierrors.IsNotFound(err) {
		return e.explain("delete the pod "+name, err)
	}
	overdue := fmt.Errorf("the pod %s is still there %s after it was deleted; see whether its node works",
		name, removalTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, removalTimeout, overdue)
	defer cancel()
	for {
		pod, err := e.getPod(ctx, name)
		if pod == nil || (err != nil && ctx.Err() == nil) {
			return err
		}
		if err := sleep.For(ctx, pollInterval); err != nil {
			return context.Cause(ctx)
		}
	}
}

// Prune has nothing to do, since no volume outlives its pod.
func (e *Engine) Prune(context.Context) error { return nil }
